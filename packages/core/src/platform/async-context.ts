import { AsyncResource } from 'node:async_hooks';

/** The `AsyncLocalStorage` stores of the moment at which it is made. */
export { AsyncResource as AsyncContext };

const neutral = new AsyncResource('Threadwright');

/** For what outlives the request that happened to start it, and must not keep that request's async context. */
export function inNeutralContext<Result>(body: () => Result): Result {
  return neutral.runInAsyncScope(body);
}
