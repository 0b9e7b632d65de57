import { type HrTime, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { NoopSpanProcessor, type ReadableSpan } from '@opentelemetry/sdk-trace-node';
import type { RequestView, SpanView } from './page-messages.js';

const KEPT_SPANS = 2000;
const HTTP_STATUS = 'http.response.status_code';

/** Keeps the latest spans in memory. In production, an exporter to a tracing backend takes its place. */
export class RecentSpans extends NoopSpanProcessor {
  readonly #spans: ReadableSpan[] = [];

  override onEnd(span: ReadableSpan): void {
    if (this.#spans.push(span) > KEPT_SPANS) this.#spans.shift();
  }

  /** The latest requests, newest first. */
  requests(count: number): RequestView[] {
    const spans = this.#spans.filter(({ kind }) => kind === SpanKind.SERVER).slice(-count);
    return spans.reverse().map((span) => ({
      traceId: span.spanContext().traceId,
      spanId: span.spanContext().spanId,
      name: span.name,
      status: span.attributes[HTTP_STATUS] as number | undefined,
      durationMs: toMs(span.duration),
    }));
  }

  /** The spans of a trace that have ended, in order of their start. */
  trace(traceId: string): SpanView[] {
    const spans = this.#spans.filter((span) => span.spanContext().traceId === traceId);
    return spans.map(toView).sort((a, b) => a.startMs - b.startMs);
  }
}

function outcomeOf({ kind, status, attributes }: ReadableSpan): SpanView['outcome'] {
  if (kind !== SpanKind.SERVER) return attributes['threadwright.executor.task.status'] as SpanView['outcome'];
  if (status.code === SpanStatusCode.ERROR) return 'failed';
  return attributes[HTTP_STATUS] === undefined ? 'cancelled' : 'fulfilled';
}

function toView(span: ReadableSpan): SpanView {
  return {
    name: span.name,
    spanId: span.spanContext().spanId,
    parentSpanId: span.parentSpanContext?.spanId,
    startMs: toMs(span.startTime),
    durationMs: toMs(span.duration),
    outcome: outcomeOf(span),
    ran: span.attributes['threadwright.executor.task.started'] !== false,
    attributes: span.attributes,
  };
}

function toMs([seconds, nanoseconds]: HrTime): number {
  return seconds * 1e3 + nanoseconds / 1e6;
}
