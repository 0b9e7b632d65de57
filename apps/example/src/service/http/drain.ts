import { EventEmitter, once } from 'node:events';
import { Server } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { HttpError } from './errors.js';

/** How long idle connections stay open, so that a request that is already on its way gets a 503 and not a reset. */
const LINGER_MS = 1000;

/**
 * Returns a function that turns new requests away, answers the accepted ones to the last byte, and stops listening. It
 * resolves to how many were unanswered at the deadline. HTTP's own `server.close()` would cut off a response that is
 * still being flushed, and wait on a browser's unused connections.
 */
export function drainable(app: FastifyInstance): (timeoutMs: number) => Promise<number> {
  const events = new EventEmitter();
  let draining = false;
  let unanswered = 0;

  app.addHook('onRequest', async (_request, reply) => {
    if (draining) throw new HttpError(503, 'The service is stopping');
    unanswered++;
    reply.raw.once('close', () => {
      if (--unanswered === 0) events.emit('answered');
    });
  });

  app.addHook('onSend', async (_request, reply) => {
    if (draining) reply.header('connection', 'close');
  });

  async function waitFor(event: string, timeoutMs: number): Promise<void> {
    const deadline = setTimeout(() => events.emit(event), timeoutMs);
    await once(events, event);
    clearTimeout(deadline);
  }

  return async (timeoutMs) => {
    draining = true;
    if (unanswered > 0) await waitFor('answered', timeoutMs);
    Server.prototype.close.call(app.server, () => events.emit('disconnected'));
    await waitFor('disconnected', LINGER_MS);
    return unanswered;
  };
}
