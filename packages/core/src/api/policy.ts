import type { Executor } from './executor.js';
import type { TaskInfo } from './task.js';

/** Decides what becomes of a task that the pool cannot take. */
export interface RejectionPolicy {
  /**
   * Called inside the submission. What it throws rejects the future, or is thrown by `execute`. If it returns without
   * having placed the task, the task is discarded: its future rejects with `RejectedExecutionError`, quietly.
   */
  rejected(rejection: Rejection): void;
}

export type RejectionReason = 'saturated' | 'shutdown';

/** One refused submission. Its methods work only until the policy returns. */
export interface Rejection {
  readonly pool: Executor;
  readonly task: TaskInfo;
  readonly reason: RejectionReason;
  /** A copy of the task's input. A closure is its own input. */
  readInput(): unknown;
  /** The `RejectedExecutionError` that says which pool, why, and its sizes now. `detail` adds a sentence. */
  toError(detail?: string): Error;
  /** Offers the task to the pool again, with no further call of the policy. True if it was taken. */
  retry(): boolean;
  /** Discards the queued task that would run first (on a priority queue, last). False if nothing is queued. */
  evictOldest(): boolean;
  /**
   * Runs the task now, on the calling thread, out of `tasks` (a closure needs none). Throws a refusal after shutdown,
   * and where the caller lacks state that the threads have.
   */
  runOnCaller(tasks?: object): void;
  /** Takes the task out of the pool's hands. See `Handover`. */
  defer(handover: Handover): void;
}

/**
 * Resolves, once a task is safe elsewhere, to the error that its future then rejects with, quietly. If it rejects, that
 * is the task's failure. The pool does not terminate until it settles.
 */
export type Handover = Promise<Error>;
