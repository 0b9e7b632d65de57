import { performance } from 'node:perf_hooks';
import type { Executor, PoolStats, RunState, TaskEnd, TaskInfo, ThreadEnd, ThreadExitReason } from '@threadwright/core';
import { RunTimes } from '../run-times.js';

/** Task names may come from requests, so only so many are told apart. */
const MAX_TASK_NAMES = 100;

export interface TaskRecord {
  readonly times: RunTimes;
  inputBytes: number;
}

/** The pool's own timeout, or a cancellation by `AbortSignal.timeout`. */
function isTimeout(error: unknown): boolean {
  const { name, cause } = Object(error);
  return name === 'TimeoutError' || cause?.name === 'TimeoutError';
}

/** What one pool did while it was watched. */
export class Observation {
  readonly pool: Executor;
  readonly firstState: RunState;
  readonly samples: PoolStats[] = [];
  readonly tasks = new Map<string, TaskRecord>();
  readonly exits = new Map<ThreadExitReason, { readonly count: number; readonly last: ThreadEnd }>();
  /** Tasks that ran on a thread and stopped. Unlike `completedTaskCount`, leaves out those that timed out in the queue. */
  finished = 0;
  lastFinishedAt = -Infinity;
  /** Unlike `failedTaskCount`, leaves out tasks that were cancelled as they ran. */
  failures = 0;
  lastFailure: { readonly taskName: string; readonly error: unknown } | undefined = undefined;
  /** Refused tasks that the policy did not run or queue after all. */
  turnedAway = 0;
  /** Tasks that timed out before they could start. */
  timedOutWaiting = 0;
  /** How often a thread started after others had retired as idle. */
  restarts = 0;
  elapsedMs = 0;
  /** How long the owner's event loop worked, on anything. */
  ownerBusyMs = 0;
  private retired = false;
  private readonly startedAt = performance.now();
  private readonly loop = performance.eventLoopUtilization();
  private readonly detach: () => void;

  constructor(pool: Executor) {
    this.pool = pool;
    this.sample();
    this.firstState = pool.state;
    this.detach = pool.use({
      afterExecute: (task, end) => this.taskEnded(task, end),
      onThreadStart: () => {
        if (this.retired) this.restarts++;
        this.retired = false;
      },
      onThreadExit: (_thread, end) => {
        this.exits.set(end.reason, { count: this.exitCount(end.reason) + 1, last: end });
        this.retired ||= end.reason === 'idle';
      },
    });
  }

  get last(): PoolStats {
    return this.samples.at(-1)!;
  }

  get wasPaused(): boolean {
    return this.samples.some(({ paused }) => paused);
  }

  increase(counter: Extract<keyof PoolStats, `${string}Count`>): number {
    return this.last[counter] - this.samples[0]![counter];
  }

  exitCount(reason: ThreadExitReason): number {
    return this.exits.get(reason)?.count ?? 0;
  }

  sample(): void {
    this.samples.push(this.pool.stats());
  }

  end(): void {
    this.detach();
    this.elapsedMs = performance.now() - this.startedAt;
    this.ownerBusyMs = performance.eventLoopUtilization(this.loop).active;
  }

  private taskEnded({ name, inputBytes }: TaskInfo, { status, error, thread, startedAt, endedAt }: TaskEnd): void {
    if (thread !== undefined && startedAt !== undefined) {
      this.finished++;
      this.lastFinishedAt = Math.max(this.lastFinishedAt, endedAt);
    }
    if (status === 'refused') this.turnedAway++;
    if (startedAt === undefined && isTimeout(error)) this.timedOutWaiting++;
    if (status === 'failed') {
      this.failures++;
      this.lastFailure = { taskName: name, error };
    }
    if (status !== 'fulfilled' || thread === undefined) return;
    let record = this.tasks.get(name);
    if (record === undefined) {
      if (this.tasks.size >= MAX_TASK_NAMES) return;
      record = { times: new RunTimes(), inputBytes: 0 };
      this.tasks.set(name, record);
    }
    record.times.add(endedAt - startedAt!);
    record.inputBytes += inputBytes;
  }
}
