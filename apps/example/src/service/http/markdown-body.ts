import type { FastifyInstance, FastifyRequest } from 'fastify';
import { HttpError } from './errors.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Undefined if the request has no body. */
export type MarkdownBody = string | undefined;

/** Takes every body as Markdown, whatever its type: `curl --data-binary` calls it a form. */
export function acceptMarkdown(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async (_request: FastifyRequest, body: Buffer) => {
    try {
      return utf8.decode(body);
    } catch {
      throw new HttpError(400, 'The body is not UTF-8');
    }
  });
}
