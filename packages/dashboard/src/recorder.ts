import { performance } from 'node:perf_hooks';
import type { Executor, TaskEnd, TaskInfo, ThreadExitReason } from '@threadwright/core';
import { describeError } from '@threadwright/doctor';
import { Histogram } from './histogram.js';
import type { LogLine, Sample } from './messages.js';
import { shownName, TaskTable } from './task-table.js';

const KEPT_SAMPLES = 61;
const KEPT_LINES = 30;
/** So that a flood of failures costs little, and leaves room in the log for what else happens. */
const FAILURES_LOGGED_PER_SAMPLE = 3;
const BAD_EXITS: readonly ThreadExitReason[] = ['crashed', 'killed', 'start-failed'];

type Totals = Record<'succeeded' | 'failed' | 'cancelled' | 'refused' | 'queued' | 'at', number>;

/** What one pool has done since a viewer came. */
export class Recorder {
  readonly since = Date.now();
  readonly samples: Sample[] = [];
  readonly tasks = new TaskTable();
  /** Newest first. */
  readonly lines: LogLine[] = [];
  readonly stop: () => void;
  readonly #pool: Executor;
  #totals: Totals;
  #latencies = new Histogram();
  #failuresLogged = 0;

  constructor(pool: Executor) {
    this.#pool = pool;
    this.#totals = this.#readTotals();
    this.stop = pool.use({
      afterExecute: (task, end) => this.#taskEnded(task, end),
      onThreadStart: ({ name }) => this.#threadEvent(`${name} started`, false),
      onThreadExit: ({ name }, { reason }) =>
        this.#threadEvent(`${name} exited: ${reason}`, BAD_EXITS.includes(reason)),
      onShutdown: () => this.log('The pool is shutting down', false),
    });
  }

  log(text: string, bad: boolean): void {
    this.lines.unshift({ id: (this.lines[0]?.id ?? 0) + 1, time: Date.now(), text, bad });
    this.lines.splice(KEPT_LINES);
  }

  /** Closes the current interval. */
  sample(): void {
    const [before, now] = [this.#totals, this.#readTotals()];
    const perSecond = (key: keyof Totals): number =>
      ((now[key] - before[key]) * 1000) / Math.max(1, now.at - before.at);
    this.samples.push({
      time: Date.now(),
      queued: now.queued,
      succeeded: perSecond('succeeded'),
      failed: perSecond('failed'),
      cancelled: perSecond('cancelled'),
      refused: perSecond('refused'),
      medianMs: this.#latencies.percentile(0.5),
      p99Ms: this.#latencies.percentile(0.99),
    });
    if (this.samples.length > KEPT_SAMPLES) this.samples.shift();
    this.#totals = now;
    this.#latencies = new Histogram();
    this.#failuresLogged = 0;
  }

  #readTotals(): Totals {
    // First, since it makes the pool report the tasks that have just ended.
    const { rejectedCount, queueSize, waitingCount } = this.#pool.stats();
    return {
      at: performance.now(),
      queued: queueSize + waitingCount,
      refused: rejectedCount,
      succeeded: this.tasks.total('succeeded'),
      // Not from the pool's `failedTaskCount`, which includes tasks that were cancelled as they ran.
      failed: this.tasks.total('failed'),
      cancelled: this.tasks.total('cancelled'),
    };
  }

  #taskEnded({ name }: TaskInfo, end: TaskEnd): void {
    this.tasks.add(name, end);
    if (end.status === 'fulfilled') {
      if (end.submittedAt !== undefined) this.#latencies.add(end.endedAt - end.submittedAt);
    } else if (end.status === 'failed' && this.#failuresLogged++ < FAILURES_LOGGED_PER_SAMPLE) {
      this.log(`${shownName(name)} failed with ${describeError(end.error)}`, true);
    }
  }

  /** A closure's place in its pool comes and goes at no cost, which is no event. */
  #threadEvent(text: string, bad: boolean): void {
    if (bad || this.#pool.hasThreads) this.log(text, bad);
  }
}
