import type { FastifyInstance } from 'fastify';
import { HttpError } from '../http/errors.js';
import type { Telemetry } from '../telemetry.js';

export function monitoringRoutes(app: FastifyInstance, telemetry: Telemetry): void {
  app.get('/metrics', async (_request, reply) =>
    reply.type('text/plain; version=0.0.4; charset=utf-8').send(await telemetry.scrape()),
  );

  app.get<{ Params: { id: string } }>('/traces/:id', async ({ params }) => {
    const spans = telemetry.spans.trace(params.id);
    if (spans.length === 0) throw new HttpError(404, 'That is not one of the recent traces');
    return spans;
  });
}
