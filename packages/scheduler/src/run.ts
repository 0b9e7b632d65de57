import { CancellationError, type Closure, type Future, type TaskContext, type TaskOptions } from '@threadwright/core';
import type { Call } from './call.js';
import { RunSignal } from './run-signal.js';

/** Either executor's `submitWhenReady`. */
export interface Submitter {
  submitWhenReady(...args: unknown[]): Promise<{ future: Future<unknown> }>;
}

export interface RunListener {
  runStarted(): void;
  runSucceeded(value: unknown): void;
  /** `chosen` marks an outcome that the user asked for, such as a cancellation, which nobody needs to observe. */
  runFailed(error: unknown, chosen: boolean): void;
  /** Follows the outcome, once the task has really stopped. An interrupted task runs on after its future rejects. */
  runStopped(): void;
}

/** One submission of a scheduled task: it waits for room in the pool, is queued, runs and stops. */
export class Run {
  /** The pool's number for the task, once the pool has seen it. */
  taskId = Infinity;
  started = false;
  /** Whether the pool has yet to call `afterExecute` for it. */
  isInPool = false;
  readonly #listener: RunListener;
  /** A submission that waits for room has no future yet, so only a signal can withdraw it. */
  readonly #signal = new RunSignal();
  #future: Future<unknown> | undefined;
  #isCancelled = false;
  #hasOutcome = false;
  #isInClosure = false;

  constructor(listener: RunListener) {
    this.#listener = listener;
  }

  submit(pool: Submitter, { task, input, options }: Call): void {
    const withSignal: TaskOptions = { ...options, signal: this.#signal };
    const admission =
      typeof task === 'string'
        ? pool.submitWhenReady(task, input, withSignal)
        : pool.submitWhenReady(this.#tracked(task), withSignal);
    admission.then(
      ({ future }) => {
        this.#future = future;
        future.then(
          (value) => this.#succeed(value),
          (error) => this.#fail(error, future.quiet === true),
        );
      },
      (error) => this.#fail(error, error instanceof CancellationError),
    );
  }

  /** False if the outcome was already decided. */
  cancel(mayInterruptIfRunning: boolean): boolean {
    if (this.#isCancelled || !this.isInPool) return false;
    this.#isCancelled = true;
    if (this.#future !== undefined) return this.#future.cancel(mayInterruptIfRunning);
    if (mayInterruptIfRunning) this.#signal.abort();
    else {
      // The pool may have admitted the task in this same turn, in which case its future is a microtask away.
      queueMicrotask(() => {
        if (this.#future !== undefined) this.#future.cancel(false);
        else if (!this.started) this.#signal.abort();
      });
    }
    return true;
  }

  /** Also stops a task that an earlier `cancel(false)` left to finish. */
  interrupt(): void {
    if (this.isInPool) this.#signal.abort();
  }

  onStart(): void {
    if (this.started) return;
    this.started = true;
    this.#listener.runStarted();
  }

  onLeavePool(): void {
    this.isInPool = false;
    this.#tryStop();
  }

  /** The pool gives up on a closure that ignores an interrupt, but cannot end it. The run lasts until it settles. */
  #tracked(closure: Closure<unknown>): Closure<unknown> {
    const tracked = async (context: TaskContext): Promise<unknown> => {
      this.#isInClosure = true;
      this.onStart();
      try {
        return await closure(context);
      } finally {
        this.#isInClosure = false;
        this.#tryStop();
      }
    };
    return Object.defineProperty(tracked, 'name', { value: closure.name });
  }

  #succeed(value: unknown): void {
    this.#listener.runSucceeded(value);
    this.#hasOutcome = true;
    this.#tryStop();
  }

  #fail(error: unknown, chosen: boolean): void {
    this.#listener.runFailed(error, chosen);
    this.#hasOutcome = true;
    this.#tryStop();
  }

  #tryStop(): void {
    if (this.#hasOutcome && !this.isInPool && !this.#isInClosure) this.#listener.runStopped();
  }
}
