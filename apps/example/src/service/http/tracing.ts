import { context, propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { FastifyInstance } from 'fastify';

/** Runs each handler inside a span, which makes that the parent of the span of every task that it submits. */
export function traceRequests(app: FastifyInstance): void {
  const tracer = trace.getTracer('threadwright-example');
  app.addHook('preHandler', ({ method, headers, routeOptions }, reply, runHandler) => {
    const name = `${method} ${routeOptions.url}`;
    const parent = propagation.extract(ROOT_CONTEXT, headers);
    const attributes = { 'http.request.method': method, 'http.route': routeOptions.url };
    const span = tracer.startSpan(name, { kind: SpanKind.SERVER, attributes }, parent);
    reply.header('x-trace-id', span.spanContext().traceId);
    reply.raw.once('close', () => {
      const status = reply.raw.headersSent ? reply.statusCode : undefined;
      span.setAttributes({ 'http.response.status_code': status });
      if (status !== undefined && status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
      span.end();
    });
    context.with(trace.setSpan(parent, span), runHandler);
  });
}
