import { readFile } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import type { Observable } from 'rxjs';
import { DRILLS, type DrillName, type Drills } from '../dashboard/drills.js';
import type { Message, Sizes } from '../dashboard/messages.js';
import { HttpError } from '../http/errors.js';
import { MOST_QUEUED, MOST_THREADS } from '../options.js';
import type { RenderPool } from '../render-pool.js';

const FILES = {
  '/': ['index.html', 'text/html'],
  '/main.js': ['main.js', 'text/javascript'],
  '/main.css': ['main.css', 'text/css'],
};

/** A page that has stopped reading is dropped at this much unsent. It connects again by itself. */
const MOST_UNSENT_BYTES = 2 ** 20;

const integer = (minimum: number, maximum: number) => ({ type: 'integer', minimum, maximum });
/** Fastify would turn null into 0. Let through as it is, it is refused by the pool. */
const size = (minimum: number, maximum: number) => ({ ...integer(minimum, maximum), nullable: true });
const object = (properties: object) => ({ type: 'object', properties, additionalProperties: false });

export function dashboardRoutes(
  app: FastifyInstance,
  { pool, drills, feed }: { pool: RenderPool; drills: Drills; feed: Observable<Message> },
): void {
  for (const [path, [file, type]] of Object.entries(FILES)) {
    app.get(path, async (_request, reply) =>
      reply.type(`${type}; charset=utf-8`).send(await readFile(new URL(`../../page/${file}`, import.meta.url))),
    );
  }

  app.get('/events', { exposeHeadRoute: false }, (_request, reply) => {
    const stream = new PassThrough();
    const subscription = feed.subscribe({
      next(message) {
        if (stream.writableLength > MOST_UNSENT_BYTES) reply.raw.destroy();
        else stream.write(`data: ${JSON.stringify(message)}\n\n`);
      },
      complete: () => stream.end(),
    });
    reply.raw.once('close', () => subscription.unsubscribe());
    reply.type('text/event-stream').send(stream);
  });

  const sizes = object({
    corePoolSize: size(0, MOST_THREADS),
    maximumPoolSize: size(1, MOST_THREADS),
    queueCapacity: size(1, MOST_QUEUED),
  });
  app.patch<{ Body: Partial<Sizes> }>('/pool', { schema: { body: sizes } }, async ({ body }) => {
    try {
      pool.reconfigure(body);
    } catch (error) {
      throw new HttpError(400, (error as Error).message);
    }
    return pool.stats();
  });

  const drill = {
    params: object({ name: { enum: Object.keys(DRILLS) } }),
    querystring: object({ seconds: { ...integer(1, 60), default: 30 } }),
  };
  app.put<{ Params: { name: DrillName }; Querystring: { seconds: number } }>(
    '/drills/:name',
    { schema: drill },
    async ({ params, query }, reply) => {
      drills.start(params.name, query.seconds * 1000);
      return reply.code(204).send();
    },
  );
  app.delete<{ Params: { name: DrillName } }>('/drills/:name', { schema: drill }, async ({ params }, reply) => {
    drills.stop(params.name);
    return reply.code(204).send();
  });
}
