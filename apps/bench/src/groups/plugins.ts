import type { Plugin } from '@threadwright/core';
import { type Group, nameOf, type Row, THREADWRIGHT } from '../harness/row.js';
import { checkDeeply } from '../measure/cases.js';
import { threadwright } from '../pools/threadwright.js';
import { besidePlainPeers, contender, submitting, tiny } from './workloads.js';

/** A plugin at work, and a check that it saw the tasks: one that is silently off would cost nothing. */
interface Installed {
  readonly plugin: Plugin;
  verify(completedTaskCount: number): void | Promise<void>;
}

const bare = { ...contender(threadwright(), submitting(tiny)), settings: 'no plugin' };

function pluginRow(id: string, title: string, install: () => Promise<Installed>, name?: string): Row {
  let installed: Installed;
  const setup = threadwright(async () => {
    installed = await install();
    return { name, plugins: [installed.plugin] };
  });
  const own = contender(setup, async (pool, trial) => {
    const figures = await submitting(tiny)(pool, trial);
    await installed.verify(pool.executor.stats().completedTaskCount);
    return figures;
  });
  const row = besidePlainPeers(id, title, own);
  return {
    ...row,
    contenders: [bare, ...row.contenders],
    remark(medianOf) {
      const [attached, without] = [medianOf(THREADWRIGHT), medianOf(nameOf(bare))];
      if (!attached || !without) return undefined;
      return `adds ${(1e6 / attached.perSecond! - 1e6 / without.perSecond!).toFixed(2)} µs a task`;
    },
  };
}

async function countingHooks(): Promise<Installed> {
  const calls = { before: 0, after: 0 };
  return {
    plugin: { beforeExecute: () => void calls.before++, afterExecute: () => void calls.after++ },
    verify: (tasks) => checkDeeply(calls, { before: tasks, after: tasks }),
  };
}

async function otelMetrics(): Promise<Installed> {
  const { otelPlugin } = await import('@threadwright/otel');
  const { MeterProvider, MetricReader } = await import('@opentelemetry/sdk-metrics');
  const reader = new (class extends MetricReader {
    protected async onForceFlush(): Promise<void> {}
    protected async onShutdown(): Promise<void> {}
  })();
  return {
    plugin: otelPlugin({ tracing: false, meterProvider: new MeterProvider({ readers: [reader] }) }),
    async verify(tasks) {
      const metrics = (await reader.collect()).resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
      const durations = metrics.find(({ descriptor }) => descriptor.name === 'threadwright.executor.task.duration');
      checkDeeply(
        durations?.dataPoints.map(({ value }) => (value as { count: number }).count),
        [tasks],
      );
    },
  };
}

/** The SDK is registered as an app would do it, with its context manager and propagators. */
async function otelUnsampledSpans(): Promise<Installed> {
  const { otelPlugin } = await import('@threadwright/otel');
  const { NodeTracerProvider, SamplingDecision } = await import('@opentelemetry/sdk-trace-node');
  const notSampled = { decision: SamplingDecision.NOT_RECORD };
  let spans = 0;
  const shouldSample = () => {
    spans++;
    return notSampled;
  };
  new NodeTracerProvider({ sampler: { shouldSample } }).register();
  return { plugin: otelPlugin({ metrics: false }), verify: (tasks) => checkDeeply(spans, tasks) };
}

export const plugins: Group = {
  id: 'plugins',
  title: 'Plugins, with tiny tasks; peers run with none',
  rows: [
    pluginRow('plugin-hooks', 'beforeExecute and afterExecute', countingHooks),
    pluginRow('otel-metrics', 'OpenTelemetry metrics, on the real SDK', otelMetrics),
    pluginRow('otel-metrics-named', 'the same for a named pool, whose histograms carry the name', otelMetrics, 'named'),
    pluginRow('otel-span', 'an unsampled span, on the real SDK', otelUnsampledSpans),
  ],
};
