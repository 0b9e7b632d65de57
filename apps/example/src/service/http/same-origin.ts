import type { FastifyInstance } from 'fastify';
import { HttpError } from './errors.js';

const LOOPBACK_NAMES = new Set(['127.0.0.1', 'localhost', '[::1]']);

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; font-src data:; " +
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** Listening on loopback keeps other machines out, but not other sites' pages in a browser on this one. This does. */
export function keepToSameOrigin(app: FastifyInstance): void {
  app.addHook('onRequest', async ({ headers, hostname, method }, reply) => {
    reply.headers(HEADERS);
    // A site that points its own name at 127.0.0.1 (DNS rebinding) is same-origin to the browser. Only Host tells.
    if (!LOOPBACK_NAMES.has(hostname.toLowerCase())) {
      throw new HttpError(403, 'This service answers only as 127.0.0.1 or localhost');
    }
    const { origin = `http://${headers.host}`, 'sec-fetch-site': site = 'same-origin' } = headers;
    const isOwn = origin === `http://${headers.host}` && site === 'same-origin';
    const opensAPage = method === 'GET' && headers['sec-fetch-dest'] === 'document';
    if (!isOwn && !opensAPage) throw new HttpError(403, 'Other origins cannot use this service');
  });
}
