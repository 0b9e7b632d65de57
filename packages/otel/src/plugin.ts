import { context, createNoopMeter, metrics, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { checkOptions, type Executor, type Plugin, type TaskInfo } from '@threadwright/core';
import { SCOPE } from './conventions.js';
import { fileUrl, OPTION_RULES, type OtelPluginOptions } from './options.js';
import { Registry } from './registry.js';
import type { Series } from './series.js';
import { TaskSpan } from './task-span.js';
import { PLUGIN_NAME, threadModule } from './thread-module.js';

type Hooks = Plugin<TaskSpan>;

function metricHooks({ meterProvider = metrics, histogramsBy = 'pool' }: OtelPluginOptions): Hooks {
  const seriesOf = new WeakMap<Executor, Series>();
  return {
    onAttach(pool) {
      const meter = meterProvider.getMeter(SCOPE);
      if (meter === createNoopMeter()) return undefined;
      const { series, leave } = Registry.of(meter).join(pool);
      seriesOf.set(pool, series);
      return leave;
    },
    onRejected(_task, _reason, _span, pool) {
      const series = seriesOf.get(pool);
      if (series !== undefined) series.rejected++;
    },
    afterExecute: (task, end, _span, pool) => seriesOf.get(pool)?.taskEnded(task, end, histogramsBy),
    onThreadExit: (_thread, { reason }, pool) => seriesOf.get(pool)?.threadExited(reason),
  };
}

function traceHooks({ tracerProvider = trace, recordExceptions = false }: OtelPluginOptions): Hooks {
  const tracer = tracerProvider.getTracer(SCOPE);
  const spans = new WeakMap<TaskInfo, TaskSpan>();
  return {
    onSubmit(task, pool) {
      // A subtask arrives in a message from its thread, in whichever async context happens to read that.
      const parent = task.parent === undefined ? context.active() : (spans.get(task.parent)?.context ?? ROOT_CONTEXT);
      const span = new TaskSpan(tracer, task.name, pool, parent);
      spans.set(task, span);
      return span;
    },
    onBroadcast(name, pool) {
      const span = new TaskSpan(tracer, name, pool, context.active());
      return (end) => span.endBroadcast(end, recordExceptions);
    },
    attach: (_task, span) => span.carrier(),
    aroundCall: (_task, run, span) => span && context.with(span.context, run),
    afterExecute: (_task, end, span) => span?.end(end, recordExceptions),
  };
}

/** Metrics for a pool, and a span for each of its tasks. One plugin may serve several pools. */
export function otelPlugin(options: OtelPluginOptions = {}): Plugin {
  checkOptions(options, OPTION_RULES);
  const { tracing = true, threadSdk } = options;
  const measured = options.metrics === false ? {} : metricHooks(options);
  const traced = tracing ? traceHooks(options) : {};
  const sdkUrl = threadSdk === undefined ? undefined : fileUrl(threadSdk);
  const plugin: Hooks = {
    name: PLUGIN_NAME,
    thread: tracing || sdkUrl !== undefined ? threadModule(sdkUrl) : undefined,
    ...measured,
    ...traced,
    afterExecute(task, end, span, pool) {
      measured.afterExecute?.(task, end, span, pool);
      traced.afterExecute?.(task, end, span, pool);
    },
  };
  return plugin;
}
