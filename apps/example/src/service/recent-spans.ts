import { type HrTime, SpanStatusCode } from '@opentelemetry/api';
import { NoopSpanProcessor, type ReadableSpan } from '@opentelemetry/sdk-trace-node';
import type { SpanView } from './dashboard/messages.js';

const KEPT_SPANS = 2000;

/** Keeps the latest spans in memory. In production, an exporter to a tracing backend takes its place. */
export class RecentSpans extends NoopSpanProcessor {
  readonly #spans: ReadableSpan[] = [];

  override onEnd(span: ReadableSpan): void {
    if (this.#spans.push(span) > KEPT_SPANS) this.#spans.shift();
  }

  /** The spans of a trace that have ended, in order of their start. */
  trace(traceId: string): SpanView[] {
    const spans = this.#spans.filter((span) => span.spanContext().traceId === traceId);
    return spans.map(toView).sort((a, b) => a.startMs - b.startMs);
  }
}

function toView(span: ReadableSpan): SpanView {
  return {
    name: span.name,
    spanId: span.spanContext().spanId,
    parentSpanId: span.parentSpanContext?.spanId,
    startMs: toMs(span.startTime),
    durationMs: toMs(span.duration),
    failed: span.status.code === SpanStatusCode.ERROR,
    attributes: span.attributes,
  };
}

function toMs([seconds, nanoseconds]: HrTime): number {
  return seconds * 1e3 + nanoseconds / 1e6;
}
