import type { Future, TaskOptions } from '../api/task.js';
import { CancellationError } from '../errors.js';
import { ignore } from '../pool/outcomes.js';
import { ENDED, type Task } from '../pool/task.js';

function cancel(this: Task): boolean {
  if (this.state === ENDED) return false;
  return this.pool.outcomes.abort(this, 'cancelled', new CancellationError(`Task "${this.name}" was cancelled`), true);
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
  return new Promise((resolve, reject) => {
    const future = futureOf<Result>(task);
    const rejectFuture = task.reject;
    task.reject = (error) => {
      future.catch(ignore);
      reject(error);
    };
    task.needExtras().onAdmitted = () => {
      task.reject = rejectFuture;
      resolve({ future });
    };
    task.pool.admission.submitWhenReady(task, options);
  });
}
