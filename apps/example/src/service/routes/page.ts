import { readFile } from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';
import { DRILLS, type DrillName, type Drills } from '../drills.js';
import type { Status } from '../page-messages.js';
import type { RecentSpans } from '../recent-spans.js';

const FILES = {
  '/': ['index.html', 'text/html'],
  '/main.js': ['main.js', 'text/javascript'],
  '/main.css': ['main.css', 'text/css'],
};

const object = (properties: object) => ({ type: 'object', properties, additionalProperties: false });

/** The page around the dashboard: its drills, its request form and its traces. */
export function pageRoutes(app: FastifyInstance, drills: Drills, spans: RecentSpans): void {
  for (const [path, [file, type]] of Object.entries(FILES)) {
    app.get(path, async (_request, reply) =>
      reply.type(`${type}; charset=utf-8`).send(await readFile(new URL(`../../page/${file}`, import.meta.url))),
    );
  }

  const startedAt = Date.now();
  app.get('/status', async (): Promise<Status> => ({ startedAt, drills: drills.running, requests: spans.requests(8) }));

  const drill = {
    params: object({ name: { enum: Object.keys(DRILLS) } }),
    querystring: object({ seconds: { type: 'integer', minimum: 1, maximum: 60, default: 30 } }),
  };
  app.put<{ Params: { name: DrillName }; Querystring: { seconds: number } }>(
    '/drills/:name',
    { schema: drill },
    async ({ params, query }) => {
      drills.start(params.name, query.seconds * 1000);
      return drills.running;
    },
  );
  app.delete<{ Params: { name: DrillName } }>('/drills/:name', { schema: drill }, async ({ params }) => {
    drills.stop(params.name);
    return drills.running;
  });
}
