import { CancellationError, RejectedExecutionError, TimeoutError } from '@threadwright/core';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';

export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

function statusOf(error: FastifyError): number {
  if (error instanceof RejectedExecutionError || error instanceof CancellationError) return 503;
  return error instanceof TimeoutError ? 504 : (error.statusCode ?? 500);
}

/** Turns what a route throws, the pool's errors included, into a response. */
export function sendError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  const status = statusOf(error);
  if (status === 500) console.error(`${request.method} ${request.routeOptions.url} failed:`, error);
  if (status === 503) reply.header('retry-after', 1);
  const message = status === 413 ? `The body is over ${request.routeOptions.bodyLimit} bytes` : error.message;
  reply.code(status).type('application/json').send({ error: message });
}
