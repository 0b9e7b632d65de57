import type { Future } from './api/task.js';
import { CancellationError } from './errors.js';
import { ignore, recordOutcome, tooLateToCancel } from './pool/future.js';

/**
 * A parent may await its subtasks one after another, so a later one's failure must not count as unhandled while it
 * waits. This knows whether the parent ever looked, so that the failure can be reported if it did not.
 */
export class SubtaskFuture extends Promise<unknown> implements Future<unknown> {
  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  isObserved = false;
  isSettled = false;
  cancel: Future<unknown>['cancel'] = tooLateToCancel;
  readonly #resolve: (value: unknown) => void;
  readonly #reject: (error: unknown) => void;

  constructor() {
    let settlers!: [(value: unknown) => void, (error: unknown) => void];
    super((resolve, reject) => {
      settlers = [resolve, reject];
    });
    [this.#resolve, this.#reject] = settlers;
  }

  // biome-ignore lint/suspicious/noThenProperty: it is a Promise
  override then<Fulfilled, Rejected>(
    onFulfilled?: ((value: unknown) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((error: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    this.isObserved = true;
    return super.then(onFulfilled, onRejected);
  }

  succeed(value: unknown): void {
    this.isSettled = true;
    recordOutcome(this, 'success', value, false);
    this.#resolve(value);
  }

  /** `chosen` is for an outcome that the user chose, such as a cancellation. */
  fail(error: unknown, chosen: boolean): void {
    this.isSettled = true;
    recordOutcome(this, chosen && error instanceof CancellationError ? 'cancelled' : 'failed', error, chosen);
    super.then(undefined, ignore);
    this.#reject(error);
  }
}
