import { AsyncContext, RejectedExecutionError } from '@threadwright/core';
import { now } from './alarm.js';
import type { ScheduledTask } from './api.js';
import { type Call, nameOf } from './call.js';
import { NOT_IN_HEAP, type Timed } from './heap.js';
import type { Run, RunListener } from './run.js';

/** What a job needs of its scheduler. */
export interface JobOwner {
  runStarted(): void;
  /** The job's run has stopped. Unless the job has ended, it waits for its `dueAt` again. */
  runStopped(job: Job): void;
  /** The job will start no more runs. */
  jobEnded(job: Job): void;
  reportError(error: unknown, job: Job): void;
}

let lastSequence = 0;

/*
 * A delayed or periodic task, from the call that schedules it to its end. The states, and every transition:
 *
 *   pending   -> submitted   it is due, and has a `run`
 *   submitted -> pending     the run has stopped, and the job is periodic or the run was evicted
 *   either    -> ended       it is cancelled, or a delayed task has its outcome. A run may still have to stop.
 */
export abstract class Job implements Timed, RunListener {
  dueAt: number;
  readonly sequence = ++lastSequence;
  heapIndex = NOT_IN_HEAP;
  run: Run | undefined;
  hasEnded = false;
  readonly call: Call;
  /** The async context of the call that scheduled it, in which each run is submitted. */
  readonly scope = new AsyncContext('ThreadwrightScheduledTask');
  protected readonly owner: JobOwner;

  constructor(owner: JobOwner, call: Call, dueAt: number) {
    this.owner = owner;
    this.call = call;
    this.dueAt = dueAt;
  }

  abstract get periodic(): boolean;

  /** False if there was nothing left to cancel. */
  abstract cancel(reason: Error, mayInterruptIfRunning: boolean): boolean;

  describe(): ScheduledTask {
    const { task, input, options } = this.call;
    return {
      name: nameOf(this.call),
      input: typeof task === 'function' ? task : input,
      priority: options?.priority ?? 0,
      ...(options?.orderKey !== undefined && { orderKey: options.orderKey }),
      ...(options?.threadKey !== undefined && { threadKey: options.threadKey }),
      remainingMs: this.dueAt - now(),
      periodic: this.periodic,
    };
  }

  runStarted(): void {
    this.owner.runStarted();
  }

  abstract runSucceeded(value: unknown): void;
  abstract runFailed(error: unknown, chosen: boolean): void;

  runStopped(): void {
    this.owner.runStopped(this);
  }

  /** Whether a policy such as discard-oldest gave the run's place in the queue to another task. It is submitted again. */
  protected wasEvicted(error: unknown, chosen: boolean): boolean {
    return chosen && error instanceof RejectedExecutionError && error.reason === 'saturated';
  }

  protected end(): void {
    this.hasEnded = true;
    this.owner.jobEnded(this);
  }
}
