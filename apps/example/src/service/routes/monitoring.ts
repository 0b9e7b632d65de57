import type { Executor } from '@threadwright/core';
import { adviseSize, threadDump } from '@threadwright/doctor';
import type { FastifyInstance } from 'fastify';
import { HttpError } from '../http/errors.js';
import type { Telemetry } from '../telemetry.js';

export function monitoringRoutes(app: FastifyInstance, pool: Executor, telemetry: Telemetry): void {
  app.get('/metrics', async (_request, reply) =>
    reply.type('text/plain; version=0.0.4; charset=utf-8').send(await telemetry.scrape()),
  );

  app.get<{ Params: { id: string } }>('/traces/:id', async ({ params }) => {
    const spans = telemetry.spans.trace(params.id);
    if (spans.length === 0) throw new HttpError(404, 'That is not one of the recent traces');
    return spans;
  });

  app.post('/thread-dump', async () => String(await threadDump()));

  app.post('/sizing-advice', async () => {
    try {
      return String(await adviseSize(pool, { durationMs: 2000 }));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_THREADWRIGHT_NOTHING_MEASURED') throw error;
      throw new HttpError(409, 'No task finished while the pool was measured. Put it under load first');
    }
  });
}
