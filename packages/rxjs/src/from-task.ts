import type {
  AsyncPoolExecutor,
  Closure,
  ClosureOptions,
  Executor,
  Future,
  TaskArguments,
  TaskName,
  TaskResult,
  ThreadPoolExecutor,
} from '@threadwright/core';
import { Observable } from 'rxjs';
import { checkPool } from './checks.js';
import { deliverError } from './delivery.js';

interface Submitter extends Executor {
  submit(...args: unknown[]): Future<unknown>;
}

/** Submits the task at each subscription, and emits its result. Unsubscribing cancels it, as `future.cancel()` does. */
export function fromTask<Tasks, Name extends TaskName<Tasks>>(
  pool: ThreadPoolExecutor<Tasks>,
  name: Name,
  ...input: TaskArguments<Tasks[Name]>
): Observable<TaskResult<Tasks[Name]>>;
export function fromTask<Result>(
  pool: AsyncPoolExecutor,
  fn: Closure<Result>,
  options?: ClosureOptions,
): Observable<Result>;
export function fromTask(pool: Executor, ...task: unknown[]): Observable<unknown> {
  checkPool(pool, 'submit');
  return new Observable((subscriber) => {
    const future = (pool as Submitter).submit(...task);
    let settled = false;
    future.then(
      (result) => {
        settled = true;
        subscriber.next(result);
        subscriber.complete();
      },
      (error: unknown) => deliverError(pool, subscriber, error),
    );
    // Cancelling builds an error with a stack, which costs more than a small task does.
    return () => settled || future.cancel();
  });
}
