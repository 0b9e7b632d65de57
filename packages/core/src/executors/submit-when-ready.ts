import type { Future, TaskOptions } from '../api/task.js';
import { timeSlice } from '../platform/clock.js';
import { futureOf, ignore } from '../pool/future.js';
import type { Pool } from '../pool/pool.js';
import type { Task } from '../pool/task.js';

/**
 * A loop that waits for room gains nothing from a longer queue. The default one holds a million tasks, whose promises
 * alone would fill a small heap.
 */
const WAITS_AT_QUEUE_SIZE = 65_536;

/** A task that ends before it is admitted rejects the outer promise, since nobody has its future. */
export function submitWhenReady<Result>(
  pool: Pool,
  task: Task,
  options: TaskOptions | undefined,
): Promise<{ future: Future<Result> }> {
  const future = futureOf<Result>(task, pool);
  const rejectFuture = task.reject!;
  const extras = task.needExtras();
  const admission = new Promise<{ future: Future<Result> }>((resolve, reject) => {
    const handOver = (): void => resolve({ future });
    const rejectWaiting = (error: unknown, chosen: boolean): void => {
      if (chosen) admission.catch(ignore);
      reject(error);
    };
    // The caller must have the future before it rejects, or that would count as unhandled.
    const rejectAdmitted = (error: unknown, chosen: boolean): void => {
      handOver();
      rejectFuture(error, chosen);
    };
    const admitted = (): void => {
      task.reject = rejectAdmitted;
      // A loop of these would otherwise never let the event loop turn.
      if (timeSlice.isOverInPromiseChain()) timeSlice.yieldThen(handOver);
      else handOver();
    };
    task.reject = rejectWaiting;
    extras.waitsAtQueueSize = WAITS_AT_QUEUE_SIZE;
    extras.onAdmitted = admitted;
  });
  pool.admission.submit(task, options, true);
  return admission;
}
