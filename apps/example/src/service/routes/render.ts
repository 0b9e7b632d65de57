import { RejectedExecutionError, TimeoutError } from '@threadwright/core';
import { CompletableFuture } from '@threadwright/future';
import type { FastifyInstance, FastifyReply } from 'fastify';
import MarkdownIt from 'markdown-it';
import type { MarkdownBody } from '../http/markdown-body.js';
import { sendProgress } from '../http/progress.js';
import { asUntrustedPage } from '../http/untrusted-page.js';
import type { RenderPool } from '../render-pool.js';

interface Render {
  Body: MarkdownBody;
  Querystring: { priority: number };
}

interface Preview {
  Body: MarkdownBody;
  Querystring: { within?: number };
}

const { escapeHtml } = new MarkdownIt().utils;

const withQuery = (properties: object) => ({ schema: { querystring: { type: 'object', properties } } });

export function renderRoutes(app: FastifyInstance, pool: RenderPool, timeoutMs: number): void {
  const priority = { type: 'integer', minimum: -9, maximum: 9, default: 0 };
  const optionsFor = (query: Render['Querystring'], reply: FastifyReply) => ({
    priority: query.priority,
    queueTimeoutMs: timeoutMs,
    timeoutMs,
    signal: clientLeft(reply),
  });
  app.post<Render>('/render', withQuery({ priority }), async ({ body = '', query }, reply) => {
    const html = await pool.submit('render', body, optionsFor(query, reply));
    return asUntrustedPage(reply).send(html);
  });

  app.post<Render>('/render/progress', withQuery({ priority }), ({ body = '', query }, reply) =>
    sendProgress(reply, async (onProgress) => ({
      html: await pool.submit('renderWithProgress', body, { ...optionsFor(query, reply), onProgress }),
    })),
  );

  // An editor wants an answer soon more than it wants a good one.
  const within = { type: 'integer', minimum: 1, maximum: timeoutMs };
  app.post<Preview>('/preview', withQuery({ within }), async ({ body = '', query }, reply) => {
    const options = { priority: 5, signal: clientLeft(reply) };
    const words = CompletableFuture.supplyAsync(pool, 'countWords', body, options);
    return CompletableFuture.supplyAsync(pool, 'render', body, options)
      .thenCombine(words, (html, words) => ({ html, words }))
      .orTimeout(query.within ?? Math.min(500, timeoutMs))
      .exceptionally((error) => {
        if (!(error instanceof TimeoutError || error instanceof RejectedExecutionError)) throw error;
        return { html: `<pre>${escapeHtml(body)}</pre>\n`, fallback: error.name };
      });
  });
}

/** Aborts if the connection closes before the answer is sent. */
function clientLeft({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  raw.once('close', () => raw.writableFinished || controller.abort());
  return controller.signal;
}
