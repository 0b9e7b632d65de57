import { appendFileSync } from 'node:fs';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';

const exporter = {
  export(spans, done) {
    for (const span of spans) appendFileSync(process.env.SPAN_FILE, `${span.name} ${span.spanContext().traceId}\n`);
    done({ code: 0 });
  },
  async shutdown() {},
};
// The delay is so long that only the flush can export a span.
const processor = new BatchSpanProcessor(exporter, { scheduledDelayMillis: 3_600_000 });
const provider = new NodeTracerProvider({ spanProcessors: [processor] });
provider.register();

export const shutdown = () => provider.shutdown();
