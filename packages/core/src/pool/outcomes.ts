import type { Handover } from '../api/policy.js';
import { CancellationError, isInterruptEcho, TimeoutError } from '../errors.js';
import type { Backend } from './backend.js';
import { detachFuture, recordOutcome } from './future.js';
import type { ReportError } from './guarded-queue.js';
import type { Hooks } from './hooks.js';
import type { Operations } from './operations.js';
import { ENDED, type EndStatus, HANDED_OVER, type Task, type TaskExtras } from './task.js';
import type { Worker } from './worker.js';
import type { Workload } from './workload.js';

interface Parts {
  readonly name: string;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'release'>;
  readonly hooks: Hooks;
  readonly workload: Pick<Workload, 'releaseKey'>;
  readonly reportError: ReportError;
}

function fulfil(task: Task, value: unknown): void {
  if (task.future !== undefined) recordOutcome(task.future, 'success', value, false);
  task.resolve?.(value);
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
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Ends a task that ran, on `worker` or, without one, on its caller. */
  finish(
    task: Task,
    worker: Worker | undefined,
    succeeded: boolean,
    value: unknown,
    startedAt: number,
    endedAt: number,
  ): void {
    if (succeeded && worker !== undefined && task.extras === undefined && !this.parts.hooks.watchRuns) {
      this.completedCount++;
      this.close(task, 'fulfilled');
      fulfil(task, value);
    } else this.finishAny(task, worker, succeeded, value, startedAt, endedAt);
  }

  private finishAny(
    task: Task,
    worker: Worker | undefined,
    succeeded: boolean,
    value: unknown,
    startedAt: number,
    endedAt: number,
  ): void {
    const { extras } = task;
    // The owner may have been too busy to see the timeout pass.
    if (extras !== undefined && extras.earlyOutcome === undefined && endedAt - startedAt >= extras.timeoutMs) {
      extras.earlyOutcome = { status: 'failed', error: this.timeoutError(task) };
      this.tell(task, extras.earlyOutcome.error, false, worker);
    }
    const early = extras?.earlyOutcome;
    const status = early !== undefined ? early.status : succeeded ? 'fulfilled' : 'failed';
    if (worker === undefined) this.onCallers.delete(task);
    else {
      this.completedCount++;
      if (status !== 'fulfilled') this.failedCount++;
    }
    this.close(task, status);

    if (early !== undefined) {
      if (!succeeded && !isInterruptEcho(value))
        this.parts.reportError(value, { taskName: task.name, threadName: worker?.info.name });
    } else if (!succeeded) this.tell(task, value, false, worker);
    else fulfil(task, value);
    const { hooks } = this.parts;
    if (hooks.watchRuns)
      hooks.ended(
        task,
        status,
        early !== undefined ? early.error : succeeded ? undefined : value,
        worker,
        startedAt,
        endedAt,
      );
  }

  /** Ends a task that never started. */
  drop(task: Task, status: EndStatus, error: unknown, chosen: boolean): void {
    const { hooks, operations } = this.parts;
    if (status === 'failed') {
      this.completedCount++;
      this.failedCount++;
    }
    this.close(task, status);
    if (task.extras?.earlyOutcome === undefined) this.tell(task, error, chosen, undefined);
    if (hooks.watchRuns) hooks.ended(task, status, error, undefined, undefined, operations.clock.now());
  }

  /** Ends an unstarted task once its handover settles. */
  handOver(task: Task, status: EndStatus, handover: Handover): void {
    task.state = HANDED_OVER;
    this.parts.backend.release(task);
    this.afterHandover(handover, (error, safe) => this.drop(task, safe ? status : 'failed', error, safe));
  }

  afterHandover(handover: Handover, then: (error: unknown, safe: boolean) => void): void {
    const settle = (error: unknown, safe: boolean): void =>
      this.parts.operations.run(() => {
        this.handovers--;
        then(error, safe);
      });
    this.handovers++;
    Promise.resolve(handover).then(
      (error) => settle(error, true),
      (error) => settle(error, false),
    );
  }

  /** Gives the task's owner an error. One that the user did not choose must be seen by somebody. */
  tell(task: Task, error: unknown, chosen: boolean, worker: Worker | undefined): void {
    if (task.reject !== undefined) {
      if (task.future !== undefined)
        recordOutcome(
          task.future,
          chosen && error instanceof CancellationError ? 'cancelled' : 'failed',
          error,
          chosen,
        );
      task.reject(error, chosen);
    } else if (!chosen) this.parts.reportError(error, { taskName: task.name, threadName: worker?.info.name });
  }

  timeoutError(task: Task): Error {
    return new TimeoutError(
      `Task "${task.name}" in pool "${this.parts.name}" ran for longer than its timeoutMs of ${task.extras!.timeoutMs}`,
    );
  }

  queueTimeoutError(task: Task): Error {
    return new TimeoutError(`Task "${task.name}" in pool "${this.parts.name}" did not start within its queueTimeoutMs`);
  }

  private close(task: Task, status: EndStatus): void {
    task.state = ENDED;
    task.input = undefined;
    this.parts.backend.release(task);
    if (task.future !== undefined) detachFuture(task.future);
    if (task.extras !== undefined) this.closeExtras(task, task.extras, status);
  }

  private closeExtras(task: Task, extras: TaskExtras, status: EndStatus): void {
    extras.queueTimer?.cancel();
    extras.runTimer?.cancel();
    extras.graceTimer?.cancel();
    extras.transfer = undefined;
    // The pool may have given up on a task that still runs. Whoever did so releases its key when it stops.
    if (extras.holdsKey && extras.interrupt !== 'abandoned') this.parts.workload.releaseKey(task);
    if (extras.endListeners !== undefined) for (const listener of extras.endListeners) listener(task, status);
  }
}
