import type { Handover } from '../api/policy.js';
import { CancellationError, TimeoutError } from '../errors.js';
import type { Pool } from './pool.js';
import {
  ENDED,
  type EndStatus,
  HANDED_OVER,
  ON_CALLER,
  PUBLISHED,
  QUEUED,
  type Task,
  type TaskExtras,
} from './task.js';
import type { Worker } from './worker.js';

export function ignore(): void {}

const tooLateToCancel = (): boolean => false;

/** What a task throws when it gives way to an interrupt, as opposed to failing by itself. */
export function isInterruptEcho(error: unknown): boolean {
  return (
    error instanceof CancellationError ||
    error instanceof TimeoutError ||
    (error as Error | undefined)?.name === 'AbortError'
  );
}

/**
 * How tasks end. Each task passes through `close` once, and its owner is told once: at that time, or earlier if it is
 * interrupted. The caller of `finish` or `drop` has already taken the task out of the workload.
 */
export class Outcomes {
  completedCount = 0;
  failedCount = 0;
  /** Work outside the workload that termination waits for. */
  readonly onCallers = new Set<Task>();
  handovers = 0;
  private readonly pool: Pool;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** Ends a task that ran. */
  finish(
    task: Task,
    worker: Worker | undefined,
    succeeded: boolean,
    value: unknown,
    startedAt: number,
    endedAt: number,
  ): void {
    const extras = task.extras;
    // The owner may have been too busy to see the timeout pass.
    if (extras !== undefined && extras.interruption === undefined && endedAt - startedAt >= extras.timeoutMs) {
      const error = this.pool.deadlines.timeoutError(task);
      extras.interruption = { status: 'failed', error };
      this.tell(task, error, false, worker);
    }
    const interruption = extras?.interruption;
    if (worker === undefined) this.onCallers.delete(task);
    else {
      this.completedCount++;
      if (!succeeded || interruption !== undefined) this.failedCount++;
    }
    this.close(task);

    if (interruption === undefined) {
      if (succeeded) task.resolve?.(value);
      else this.tell(task, value, false, worker);
    } else if (!succeeded && !isInterruptEcho(value)) {
      this.pool.reportError(value, { taskName: task.name, threadName: worker?.info.name });
    }
    const hooks = this.pool.hooks;
    if (hooks.watchRuns) {
      const status = interruption?.status ?? (succeeded ? 'fulfilled' : 'failed');
      const error = interruption !== undefined ? interruption.error : succeeded ? undefined : value;
      hooks.started(task, worker, startedAt);
      hooks.ended(task, status, error, worker, startedAt, endedAt);
    }
  }

  /** Ends a task that never started. */
  drop(task: Task, status: EndStatus, error: unknown, chosen: boolean): void {
    if (status === 'failed') {
      this.completedCount++;
      this.failedCount++;
    }
    this.close(task);
    if (task.extras?.interruption === undefined) this.tell(task, error, chosen, undefined);
    if (this.pool.hooks.watchRuns)
      this.pool.hooks.ended(task, status, error, undefined, undefined, this.pool.clock.now());
  }

  /** For one of many drained tasks, which a hook called for an earlier one may have cancelled. */
  dropIfUndecided(task: Task, status: EndStatus, error: unknown): void {
    if (task.state !== ENDED) this.drop(task, status, error, status === 'cancelled');
  }

  /** Ends a task wherever it is. With `force`, one that runs on costs its thread. False if its outcome was decided. */
  abort(task: Task, status: EndStatus, error: unknown, force: boolean): boolean {
    if (this.abortUnstarted(task, status, error)) return true;
    // A result that is already in is better than a cancellation.
    if (task.state === PUBLISHED) this.pool.crew.collect();
    if (task.state !== PUBLISHED && task.state !== ON_CALLER) return false;
    const undecided = this.interrupt(task, status, error as Error, force);
    if (undecided) this.tell(task, error, status === 'cancelled', this.pool.crew.runnerOf(task));
    return undecided;
  }

  abortUnstarted(task: Task, status: EndStatus, error: unknown): boolean {
    const { pool } = this;
    if (task.state >= ON_CALLER || (task.state === PUBLISHED && !pool.crew.withdraw(task))) return false;
    if (task.state === QUEUED || task.state === PUBLISHED) pool.workload.remove(task);
    else pool.admission.stopWaiting(task);
    this.drop(task, status, error, status === 'cancelled');
    pool.rebalance();
    return true;
  }

  /** Signals a running task. True if this is its first interrupt, in which case the caller must tell its owner. */
  interrupt(task: Task, status: EndStatus, error: Error, force: boolean): boolean {
    if (task.state === PUBLISHED && this.pool.crew.hasReported?.(task)) return false;
    const extras = task.needExtras();
    const first = extras.interruption === undefined;
    extras.interruption ??= { status, error };
    if (force) this.pool.deadlines.startGrace(task, extras);
    if (!first) return false;
    if (task.state === ON_CALLER) extras.callerContext!.interrupt(error);
    else this.pool.crew.interrupt(task, error);
    return true;
  }

  /** Ends an unstarted task once its handover settles. */
  handOver(task: Task, status: EndStatus, handover: Handover): void {
    task.state = HANDED_OVER;
    this.pool.crew.release(task);
    this.afterHandover(handover, (error, safe) => this.drop(task, safe ? status : 'failed', error, safe));
  }

  afterHandover(handover: Handover, then: (error: unknown, safe: boolean) => void): void {
    const settle = (error: unknown, safe: boolean): void => {
      then(error, safe);
      this.handovers--;
      this.pool.lifecycle.tryTerminate();
    };
    this.handovers++;
    Promise.resolve(handover).then(
      (error) => settle(error, true),
      (error) => settle(error, false),
    );
  }

  /** Gives the task's owner an error. One that the user did not choose must be seen by somebody. */
  tell(task: Task, error: unknown, chosen: boolean, worker: Worker | undefined): void {
    if (task.reject !== undefined) {
      if (chosen && task.future !== undefined) {
        task.future.quiet = true;
        task.future.catch(ignore);
      }
      task.reject(error, chosen);
    } else if (!chosen) {
      this.pool.reportError(error, { taskName: task.name, threadName: worker?.info.name });
    }
  }

  private close(task: Task): void {
    task.state = ENDED;
    this.pool.crew.release(task);
    // A future that the user keeps, as a cache does, must not keep its task and its pool.
    if (task.future !== undefined) task.future.cancel = tooLateToCancel;
    task.input = undefined;
    if (task.extras !== undefined) this.closeExtras(task, task.extras);
  }

  private closeExtras(task: Task, extras: TaskExtras): void {
    extras.queueTimer?.cancel();
    extras.runTimer?.cancel();
    extras.graceTimer?.cancel();
    extras.transfer = undefined;
    this.pool.signals.unwatch(task, extras);
    extras.onEnded?.();
  }
}
