import type { IncomingMessage, ServerResponse } from 'node:http';

/** Node's own, or Fastify's wrapper of it. */
export type AnyRequest =
  IncomingMessage | (Pick<IncomingMessage, 'headers' | 'url'> & { readonly raw: IncomingMessage });
export type AnyResponse = ServerResponse | { readonly raw: ServerResponse; hijack(): unknown };

export function unwrap(request: AnyRequest): IncomingMessage {
  // Not by `raw`, a name that middleware also gives to a body.
  return 'httpVersion' in request ? request : request.raw;
}

/** A failure whose message is for the viewer. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

const HEADERS = {
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

export function json(status: number, value: unknown): Answer {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(value ?? null) };
}

export function send(response: ServerResponse, { status, headers, body }: Answer): void {
  // The host's own timeout may have answered first.
  if (response.headersSent) return;
  response.writeHead(status, { ...HEADERS, ...headers, 'content-length': Buffer.byteLength(body) }).end(body);
}
