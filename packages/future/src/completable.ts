import { inspect } from 'node:util';
import { CancellationError, TimeoutError } from '@threadwright/core';
import { advance, preempt } from './graph/completion.js';
import { Failure } from './graph/failure.js';
import { type Outcome, observe, STAGE, Stage } from './graph/stage.js';
import { waitFor } from './graph/waiting.js';

/** Above this, `setTimeout` fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** The part of a `CompletableFuture` that completes it, looks at it and awaits it. */
export abstract class Completable<T> implements PromiseLike<T> {
  /** @internal */
  readonly [STAGE] = new Stage();

  /** Returns false if it is complete already. Stops the pool tasks that only this future needed. */
  complete(value: T): boolean {
    return preempt(this[STAGE], { failure: undefined, value });
  }

  /** As `complete`, with a failure. */
  completeExceptionally(error: unknown): boolean {
    return preempt(this[STAGE], { failure: new Failure(error), value: undefined });
  }

  /**
   * Fails it with `CancellationError` unless it is complete. As in Java, returns whether it is now cancelled. With
   * `false`, a pool task that has started is left to finish.
   */
  cancel(mayInterruptIfRunning = true): boolean {
    if (!this.isDone()) {
      const failure = new Failure(new CancellationError('The future was cancelled'));
      preempt(this[STAGE], { failure, value: undefined }, mayInterruptIfRunning);
    }
    return this.isCancelled();
  }

  /** Fails this same future with `TimeoutError` unless it completes in time. */
  orTimeout(timeoutMs: number): this {
    return this.#after(timeoutMs, () =>
      this.completeExceptionally(new TimeoutError(`The future did not complete within ${timeoutMs} ms`)),
    );
  }

  /** Completes this same future with `value` unless it completes in time. */
  completeOnTimeout(value: T, timeoutMs: number): this {
    return this.#after(timeoutMs, () => this.complete(value));
  }

  isDone(): boolean {
    return this[STAGE].done;
  }

  /** False for a stage that only got a cancellation from its source, as in Java. */
  isCancelled(): boolean {
    return this[STAGE].cancelled;
  }

  /** True after a cancellation too. */
  isCompletedExceptionally(): boolean {
    return this[STAGE].failure !== undefined;
  }

  /** Returns the value, throws the failure, or returns `valueIfAbsent` while there is neither. */
  getNow<Absent = undefined>(valueIfAbsent?: Absent): T | Absent {
    const stage = this[STAGE];
    if (stage.failure === undefined) return stage.done ? (stage.value as T) : (valueIfAbsent as Absent);
    observe(stage);
    throw stage.failure.error;
  }

  state(): 'running' | 'success' | 'failed' | 'cancelled' {
    const { done, failure, cancelled } = this[STAGE];
    if (failure === undefined) return done ? 'success' : 'running';
    return cancelled ? 'cancelled' : 'failed';
  }

  /** The value of a future that has succeeded. Throws in any other state. */
  resultNow(): T {
    return this.#outcomeIf('success', 'result').value as T;
  }

  /** The error of a future that has failed. Throws in any other state, a cancellation included. */
  exceptionNow(): unknown {
    return this.#outcomeIf('failed', 'exception').failure!.error;
  }

  // biome-ignore lint/suspicious/noThenProperty: this is what makes a future awaitable
  then<Value = T, Recovered = never>(
    onFulfilled?: ((value: T) => Value | PromiseLike<Value>) | null,
    onRejected?: ((error: unknown) => Recovered | PromiseLike<Recovered>) | null,
  ): Promise<Value | Recovered> {
    return new Promise<T>((resolve, reject) => {
      const waiter = new Stage();
      const isDue = waitFor(waiter, [this[STAGE]], 'any', ({ failure, value }) =>
        failure === undefined ? resolve(value as T) : reject(failure.error),
      );
      if (isDue) advance(waiter);
    }).then(onFulfilled, onRejected);
  }

  catch<Recovered>(onRejected: (error: unknown) => Recovered | PromiseLike<Recovered>): Promise<T | Recovered> {
    return this.then(undefined, onRejected);
  }

  finally(onFinally: () => unknown): Promise<T> {
    return this.then().finally(onFinally);
  }

  /** @internal */
  [inspect.custom](_depth: number, options: object): string {
    const { done, failure, value } = this[STAGE];
    const outcome = failure === undefined ? inspect(value, options) : `<failed> ${inspect(failure.error, options)}`;
    return `CompletableFuture { ${done ? outcome : '<pending>'} }`;
  }

  #outcomeIf(wanted: 'success' | 'failed', part: string): Outcome {
    const stage = this[STAGE];
    const state = this.state();
    if (stage.done) observe(stage);
    if (state === wanted) return stage;
    throw new Error(
      `The future has no ${part}: its state is '${state}'`,
      stage.failure && { cause: stage.failure.error },
    );
  }

  #after(timeoutMs: number, expire: () => void): this {
    if (timeoutMs === Infinity) return this;
    if (typeof timeoutMs !== 'number' || !(timeoutMs <= MAX_TIMEOUT_MS)) {
      throw new RangeError(
        `timeoutMs must be a number up to ${MAX_TIMEOUT_MS}, or Infinity, but is ${inspect(timeoutMs)}`,
      );
    }
    const stage = this[STAGE];
    if (!stage.done) stage.timers = [...(stage.timers ?? []), setTimeout(expire, Math.max(0, timeoutMs))];
    return this;
  }
}
