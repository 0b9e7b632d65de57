import { EventEmitter, once } from 'node:events';
import type { FastifyInstance } from 'fastify';
import { HttpError } from './errors.js';

/**
 * Returns a function that turns new requests away, and resolves once the accepted ones have been answered to the last
 * byte, or at the deadline to how many have not. `server.close()` alone would cut off a response that is still being
 * flushed, and wait on a browser's unused connections.
 */
export function drainable(app: FastifyInstance): (timeoutMs: number) => Promise<number> {
  const events = new EventEmitter();
  let draining = false;
  let unanswered = 0;

  app.addHook('onRequest', async (_request, reply) => {
    if (draining) {
      reply.header('connection', 'close');
      throw new HttpError(503, 'The service is stopping');
    }
    unanswered++;
    reply.raw.once('close', () => {
      if (--unanswered === 0) events.emit('drained');
    });
  });

  return async (timeoutMs) => {
    draining = true;
    const deadline = setTimeout(() => events.emit('drained'), timeoutMs);
    if (unanswered > 0) await once(events, 'drained');
    clearTimeout(deadline);
    return unanswered;
  };
}
