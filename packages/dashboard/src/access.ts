import type { IncomingMessage } from 'node:http';
import { HttpError } from './http.js';

const LOOPBACK_ADDRESS = /^(::1|(::ffff:)?127(\.\d+){3})$/;
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const PROXY_HEADER = /^(forwarded|via|x-forwarded-.*|x-envoy-.*|.*-(real|client|connecting)-ip)$/;

function hostOf({ headers }: IncomingMessage): string {
  return headers.host ?? String(headers[':authority'] ?? '');
}

/** A proxy on this machine connects from loopback too, for clients anywhere. */
export function checkDirectLoopback(request: IncomingMessage): void {
  // By default nginx adds no header, but speaks HTTP/1.0, which no browser does.
  const isProxied =
    request.httpVersion === '1.0' || Object.keys(request.headers).some((name) => PROXY_HEADER.test(name));
  if (isProxied || !LOOPBACK_ADDRESS.test(request.socket.remoteAddress ?? ''))
    throw new HttpError(403, 'With no authorize function, this page answers only direct requests from its own machine');
  // A site that points its own name at 127.0.0.1 (DNS rebinding) is same-origin to the browser. Only Host tells.
  if (!LOOPBACK_HOST.test(hostOf(request)))
    throw new HttpError(403, 'With no authorize function, this page answers only as 127.0.0.1 or localhost');
}

/** Keeps out other sites' pages, whose requests carry the viewer's address and cookies. They may only link here. */
export function checkSameOrigin(request: IncomingMessage): void {
  const { origin, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = request.headers;
  if (request.method === 'GET' && destination === 'document') return;
  // The browser's own word comes first, since a proxy may have changed Host.
  const isOwn =
    site === undefined ? origin === undefined || URL.parse(origin)?.host === hostOf(request) : site === 'same-origin';
  if (!isOwn) throw new HttpError(403, 'Other origins cannot use this page');
}
