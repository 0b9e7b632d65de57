import type { Future, TaskOptions } from '../api/task.js';
import { CancellationError } from '../errors.js';
import { ignore } from '../pool/outcomes.js';
import { ENDED, type Task } from '../pool/task.js';

function cancel(this: Task): boolean {
  if (this.state === ENDED) return false;
  const error = new CancellationError(`Task "${this.name}" was cancelled`);
  // Leaves out this frame, which would keep the task and its pool alive for as long as the future.
  Error.captureStackTrace(error, cancel);
  return this.pool.outcomes.abort(this, 'cancelled', error, true);
}

/** A plain Promise with one more property. A subclass would cost every `await` extra turns. */
export function futureOf<Result>(task: Task): Future<Result> {
  const future = new Promise<unknown>((resolve, reject) => {
    task.resolve = resolve;
    task.reject = reject;
  }) as Future<Result>;
  future.cancel = cancel.bind(task);
  task.future = future;
  return future;
}

/** A task that ends before it is admitted rejects the outer promise, since nobody has its future. */
export function submitWhenReady<Result>(
  task: Task,
  options: TaskOptions | undefined,
): Promise<{ future: Future<Result> }> {
  const future = futureOf<Result>(task);
  const rejectFuture = task.reject;
  const admission = new Promise<{ future: Future<Result> }>((resolve, reject) => {
    task.reject = (error, chosen) => {
      if (chosen) admission.catch(ignore);
      reject(error);
    };
    task.needExtras().onAdmitted = () => {
      task.reject = rejectFuture;
      resolve({ future });
    };
  });
  task.pool.admission.submitWhenReady(task, options);
  return admission;
}
