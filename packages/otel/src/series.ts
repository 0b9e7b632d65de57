import type { Attributes, BatchObservableResult, ObservableUpDownCounter } from '@opentelemetry/api';
import type { Executor, PoolStats, TaskEnd, TaskInfo, ThreadExitReason } from '@threadwright/core';
import {
  ERROR_TYPE,
  EXECUTOR_NAME,
  EXECUTOR_TYPE,
  errorType,
  TASK_NAME,
  THREAD_EXIT_REASON,
  THREAD_STATE,
  UNNAMED,
} from './conventions.js';
import type { Instruments } from './instruments.js';
import type { OtelPluginOptions } from './options.js';

const NO_ATTRIBUTES: Attributes = {};

/** Tasks that are about to start are on no thread yet, so they count as filling as few threads as they can. */
function activeThreads(pool: Executor, { activeCount, tasksPerThread, poolSize }: PoolStats): number {
  const least = Math.ceil(activeCount / tasksPerThread);
  const running = tasksPerThread === 1 ? 0 : pool.threads().filter(({ state }) => state === 'running').length;
  return Math.min(poolSize, Math.max(least, running));
}

/** The metrics of the pools that share a name and a type, added up. It holds them weakly. */
export class Series {
  readonly pools = new Set<WeakRef<Executor>>();
  /** Counted here and handed over at each collection, since a call into the SDK costs as much as a small task. */
  completed = 0;
  rejected = 0;
  private readonly instruments: Instruments;
  private readonly attributes: Attributes;
  /** The SDK serialises the attributes of every record, so the histograms carry as few as will do. */
  private readonly nameOnly: Attributes;
  private readonly reported = new Set<ObservableUpDownCounter>();

  constructor(instruments: Instruments, name: string, type: string) {
    this.instruments = instruments;
    this.nameOnly = name === UNNAMED ? NO_ATTRIBUTES : { [EXECUTOR_NAME]: name };
    this.attributes = { [EXECUTOR_NAME]: name, [EXECUTOR_TYPE]: type };
  }

  taskEnded(task: TaskInfo, end: TaskEnd, splitBy: OtelPluginOptions['histogramsBy']): void {
    const { status, error, thread, submittedAt, startedAt, endedAt } = end;
    // A task that never started, or ran on its caller, is not the pool's work.
    if (thread === undefined || startedAt === undefined) return;
    this.completed++;
    const { duration, wait } = this.instruments;
    let attributes = splitBy === 'none' ? NO_ATTRIBUTES : this.nameOnly;
    if (splitBy === 'task') attributes = { ...attributes, [TASK_NAME]: task.name };
    duration.record(
      Math.max(0, endedAt - startedAt) / 1000,
      status === 'failed' ? { ...attributes, [ERROR_TYPE]: errorType(error) } : attributes,
    );
    if (submittedAt !== undefined) wait.record(Math.max(0, startedAt - submittedAt) / 1000, attributes);
  }

  threadExited(reason: ThreadExitReason): void {
    this.instruments.exited.add(1, { ...this.attributes, [THREAD_EXIT_REASON]: reason });
  }

  /** With no pool left it reports zeros, because the SDK would repeat the last levels for good. */
  collect(result: BatchObservableResult): void {
    const { attributes, instruments } = this;
    const { threadCount, threadCore, threadLimit, queueSize, queueCapacity, taskActive, paused } = instruments.levels;
    const pools = [...this.pools].flatMap((reference) => reference.deref() ?? []);
    const all = pools.map((pool) => pool.stats());
    const sum = (key: keyof PoolStats): number => all.reduce((total, stats) => total + Number(stats[key]), 0);
    const active = pools.reduce((total, pool, index) => total + activeThreads(pool, all[index]!), 0);
    result.observe(threadCount, active, { ...attributes, [THREAD_STATE]: 'active' });
    result.observe(threadCount, sum('poolSize') - active, { ...attributes, [THREAD_STATE]: 'idle' });
    result.observe(queueSize, sum('queueSize'), attributes);
    result.observe(taskActive, sum('activeCount'), attributes);
    result.observe(paused, sum('paused'), attributes);
    for (const [limit, value] of [
      [threadCore, sum('corePoolSize')],
      [threadLimit, sum('maximumPoolSize')],
      [queueCapacity, sum('queueCapacity')],
    ] as const) {
      const bounded = all.length > 0 && value !== Infinity;
      if (bounded) this.reported.add(limit);
      if (this.reported.has(limit)) result.observe(limit, bounded ? value : 0, attributes);
    }
    instruments.completed.add(this.completed, attributes);
    instruments.rejected.add(this.rejected, attributes);
    this.completed = 0;
    this.rejected = 0;
  }
}
