import { CancellationError, type Future, recordOutcome } from '@threadwright/core';
import { nameOf } from './call.js';
import { Job } from './job.js';

/** Emptied when the job ends, so that neither a kept future nor the stack of its error keeps the job and its input. */
interface JobReference {
  job: DelayedJob | undefined;
}

function cancelFuture(this: JobReference, mayInterruptIfRunning = true): boolean {
  const { job } = this;
  return job?.cancel(new CancellationError(`Task "${nameOf(job.call)}" was cancelled`), mayInterruptIfRunning) ?? false;
}

/** The future of a task that could not be scheduled. */
export function failedFuture(error: unknown): Future<never> {
  const future = Object.assign(Promise.reject(error), { cancel: () => false });
  recordOutcome(future, 'failed', error, false);
  return future;
}

/** A task that runs once. */
export class DelayedJob extends Job {
  readonly #reference: JobReference = { job: this };
  #resolve!: (value: unknown) => void;
  #reject!: (error: unknown) => void;
  readonly future: Future<unknown> = Object.assign(
    new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    }),
    { cancel: cancelFuture.bind(this.#reference) },
  );

  get periodic(): false {
    return false;
  }

  cancel(reason: Error, mayInterruptIfRunning: boolean): boolean {
    if (this.hasEnded) return false;
    const { run } = this;
    // A run that has left the pool without starting may have been evicted, and would be submitted again.
    if (run !== undefined && !run.cancel(mayInterruptIfRunning) && (run.started || run.isInPool)) return false;
    this.#fail(reason, true);
    return true;
  }

  runSucceeded(value: unknown): void {
    if (this.hasEnded) return;
    recordOutcome(this.future, 'success', value, false);
    this.#resolve(value);
    this.end();
  }

  runFailed(error: unknown, chosen: boolean): void {
    if (this.hasEnded) {
      if (!chosen) this.owner.reportError(error, this);
    } else if (!this.wasEvicted(error, chosen)) this.#fail(error, chosen);
  }

  protected override end(): void {
    this.#reference.job = undefined;
    super.end();
  }

  #fail(error: unknown, chosen: boolean): void {
    recordOutcome(this.future, chosen && error instanceof CancellationError ? 'cancelled' : 'failed', error, chosen);
    this.#reject(error);
    this.end();
  }
}
