import type { Executor, Plugin } from '@threadwright/core';
import type { Call } from './call.js';
import type { Run, Submitter } from './run.js';

/**
 * Submits runs to the pool, and tells each when it starts and stops. Those hooks cost every task of the pool some time,
 * so they are attached only while the pool has a run.
 */
export class Dispatcher {
  readonly #pool: Executor;
  #submitting: Run | undefined;
  #detach: (() => void) | undefined;

  readonly #plugin: Plugin<Run | undefined> = {
    onSubmit: (task) => {
      const run = this.#submitting;
      // Other tasks can be submitted inside the call, by a hook or a closure. The run's own has the lowest number.
      if (run === undefined || task.id > run.taskId) return undefined;
      run.taskId = task.id;
      run.isInPool = true;
      return run;
    },
    beforeExecute(task, _start, run, pool) {
      // A closure's run notes its own start.
      if (pool.hasThreads && run?.taskId === task.id) run.onStart();
    },
    afterExecute(task, _end, run) {
      if (run?.taskId === task.id) run.onLeavePool();
    },
  };

  constructor(pool: Executor) {
    this.#pool = pool;
  }

  submit(run: Run, call: Call): void {
    this.#detach ??= this.#pool.use(this.#plugin);
    this.#submitting = run;
    try {
      run.submit(this.#pool as unknown as Submitter, call);
    } finally {
      this.#submitting = undefined;
    }
  }

  /** Call this when the last run has stopped. */
  rest(): void {
    this.#detach?.();
    this.#detach = undefined;
  }
}
