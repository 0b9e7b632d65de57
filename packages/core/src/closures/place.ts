import type { Worker } from '../pool/worker.js';
import type { ClosureTask } from './closure-task.js';

/** `succeeded` is undefined for a task that did not run, because its queue timeout had passed. */
export type Finish = (place: Place, succeeded: boolean | undefined, value: unknown) => void;

/** Stands in for a thread: room for one closure to run. */
export class Place {
  readonly worker: Worker;
  task: ClosureTask | undefined = undefined;
  /** False from when its task starts until the clock has been read for it. */
  stamped = true;
  readonly fulfilled: (value: unknown) => void;
  readonly rejected: (error: unknown) => void;

  constructor(worker: Worker, finish: Finish) {
    this.worker = worker;
    this.fulfilled = (value) => finish(this, true, value);
    this.rejected = (error) => finish(this, false, error);
  }
}
