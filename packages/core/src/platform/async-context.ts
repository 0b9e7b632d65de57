import { AsyncResource } from 'node:async_hooks';

/** The `AsyncLocalStorage` stores of the moment at which it is made. */
export class AsyncContext extends AsyncResource {
  /** Tells those who look for leaks, as Jest's `--detectOpenHandles` does, that it keeps nothing alive. */
  hasRef(): boolean {
    return false;
  }
}

const neutral = new AsyncContext('Threadwright');

/** For what outlives the request that happened to start it, and must not keep that request's async context. */
export function inNeutralContext<Result>(body: () => Result): Result {
  return neutral.runInAsyncScope(body);
}
