import { metrics, SpanKind } from '@opentelemetry/api';
import { PrometheusExporter, PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import { NodeTracerProvider, ParentBasedSampler, type Sampler, SamplingDecision } from '@opentelemetry/sdk-trace-node';
import { RecentSpans } from './recent-spans.js';

export interface Telemetry {
  readonly spans: RecentSpans;
  /** Every metric, in Prometheus's text format. */
  scrape(): Promise<string>;
}

/** Only a request starts a trace, or the page's load would push every request out of `RecentSpans`. */
const requestsOnly: Sampler = {
  shouldSample: (_context, _traceId, _name, kind) => ({
    decision: kind === SpanKind.SERVER ? SamplingDecision.RECORD_AND_SAMPLED : SamplingDecision.NOT_RECORD,
  }),
  toString: () => 'RequestsOnly',
};

/** Registers the OpenTelemetry SDK, where `otelPlugin` finds it, so call this first. Nothing is sent anywhere. */
export function startTelemetry(): Telemetry {
  const resource = resourceFromAttributes({ 'service.name': 'threadwright-example' });
  const reader = new PrometheusExporter({ preventServerStart: true });
  metrics.setGlobalMeterProvider(new MeterProvider({ resource, readers: [reader] }));

  const spans = new RecentSpans();
  const sampler = new ParentBasedSampler({ root: requestsOnly });
  new NodeTracerProvider({ resource, sampler, spanProcessors: [spans] }).register();

  return { spans, scrape: async () => new PrometheusSerializer().serialize((await reader.collect()).resourceMetrics) };
}
