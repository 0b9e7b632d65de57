import type { FastifyReply } from 'fastify';

/** Marks a response as HTML made from a client's Markdown, which a browser must not treat as this origin's own. */
export function asUntrustedPage(reply: FastifyReply): FastifyReply {
  return reply
    .type('text/html; charset=utf-8')
    .header('content-security-policy', "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:");
}
