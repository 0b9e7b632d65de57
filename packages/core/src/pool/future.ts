import type { Future, FutureState } from '../api/task.js';
import { CancellationError } from '../errors.js';
import { invalidOption } from '../options.js';
import type { BackendEvents } from './backend.js';
import { ENDED, type Task } from './task.js';

// A future is a plain Promise, since a subclass would cost every `await` extra turns. Each property of its own costs
// every task time, so functions read its outcome instead of methods. The keys are shared by all copies of core.
const STATE = Symbol.for('threadwright.state');
const VALUE = Symbol.for('threadwright.value');

type Recorded = Future<unknown> & { quiet?: true; [STATE]?: FutureState; [VALUE]?: unknown };

export function ignore(): void {}

export const tooLateToCancel = (): boolean => false;

export function futureOf<Result>(task: Task, pool: Pick<BackendEvents, 'abort'>): Future<Result> {
  const future = new Promise<unknown>((resolve, reject) => {
    task.resolve = resolve;
    task.reject = reject;
  }) as Future<Result>;
  if (task.reject === undefined) {
    // The stack overflowed inside the Promise's constructor, which has rejected the future with that error.
    task.state = ENDED;
    task.reject = ignore;
  }
  // V8 puts a function literal that is assigned to a property in the old generation, where it would hold the result.
  const cancelTask: Future<Result>['cancel'] = (mayInterrupt) => cancel(task, pool, mayInterrupt !== false);
  future.cancel = cancelTask;
  task.future = future;
  return future;
}

function cancel(task: Task, pool: Pick<BackendEvents, 'abort'>, mayInterrupt: boolean): boolean {
  if (task.state === ENDED) return false;
  const error = new CancellationError(`Task "${task.name}" was cancelled`);
  // Leaves out the frames of ours, which would keep the task and its pool alive for as long as the future.
  Error.captureStackTrace(error, (task.future as Future<unknown>).cancel);
  return pool.abort(task, 'cancelled', error, mayInterrupt ? 'force' : 'leave');
}

/** Call this as the future is settled. `chosen` keeps a rejection from being an unhandled one. */
export function recordOutcome(future: Promise<unknown>, state: FutureState, value: unknown, chosen: boolean): void {
  const recorded = future as Recorded;
  recorded[STATE] = state;
  recorded[VALUE] = value;
  if (!chosen) return;
  recorded.quiet = true;
  future.catch(ignore);
}

/** A future that the user keeps, as a cache does, must not keep its task and its pool. */
export function detachFuture(future: Promise<unknown>): void {
  (future as Recorded).cancel = tooLateToCancel;
}

/** Whether the future has settled, and how. `'running'` includes waiting in the queue, as in the JDK. */
export function futureState(future: Future<unknown>): FutureState {
  // A `CompletableFuture` has `cancel` too, but keeps its state elsewhere and would always read as running.
  if (typeof Object(future).cancel !== 'function' || future[Symbol.toStringTag] !== 'Promise')
    throw invalidOption('future', future, "a future from a pool's submit");
  return (future as Recorded)[STATE] ?? 'running';
}

function valueIn(future: Future<unknown>, wanted: FutureState, what: string): unknown {
  const state = futureState(future);
  if (state !== wanted) throw new TypeError(`The future has no ${what}: its state is '${state}'`);
  return (future as Recorded)[VALUE];
}

/** The result of a future whose state is `'success'`. Throws in any other state. */
export function resultNow<Result>(future: Future<Result>): Result {
  return valueIn(future, 'success', 'result') as Result;
}

/** The error of a future whose state is `'failed'`, which then counts as observed. Throws in any other state. */
export function exceptionNow(future: Future<unknown>): unknown {
  const error = valueIn(future, 'failed', 'exception');
  future.catch(ignore);
  return error;
}
