import { CancellationError, type Executor } from '@threadwright/core';
import type { Subscriber } from 'rxjs';

/** RxJS drops an error that comes after unsubscription. The pool's `onUncaughtError` gets it instead. */
export function deliverError(pool: Executor, subscriber: Subscriber<never>, error: unknown): void {
  if (!subscriber.closed) subscriber.error(error);
  else if (!(error instanceof CancellationError)) pool.reportError(error);
}

/**
 * Passes on what one of the pool's iterables yields. RxJS's own `from` ends an iterator only at its next value, which
 * would leave a task running after unsubscription.
 */
export function deliverAll<Value>(pool: Executor, subscriber: Subscriber<Value>, values: AsyncIterable<Value>): void {
  const iterator = values[Symbol.asyncIterator]();
  const fail = (error: unknown): void => deliverError(pool, subscriber, error);
  const pump = async (): Promise<void> => {
    while (!subscriber.closed) {
      const { done, value } = await iterator.next();
      if (done) subscriber.complete();
      else subscriber.next(value);
    }
  };
  subscriber.add(() => void iterator.return?.().catch(fail));
  pump().catch(fail);
}
