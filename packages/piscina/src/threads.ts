import type { Worker } from 'node:worker_threads';
import type { ErrorOrigin, TaskEnd, TaskInfo, ThreadInfo, ThreadPoolExecutor } from '@threadwright/core';
import { newExecutor } from './executor.js';
import type { FilledOptions } from './options.js';
import { WorkerView } from './workers.js';

export interface ThreadsListener {
  /** Called once for each thread: soon for those that the pool starts with, and for a later one when it is ready. */
  created(worker: WorkerView): void;
  destroyed(worker: WorkerView): void;
  message(message: unknown): void;
  failed(error: unknown, origin: ErrorOrigin): void;
  /** Called only after `watchEnds`. */
  stopped(task: TaskInfo, end: TaskEnd): void;
  usageOf(slot: number): number;
}

/** One executor, with the `Worker` of each of its threads. */
export class Threads {
  readonly executor: ThreadPoolExecutor;
  /** The latest thread in each slot, until it exits. */
  readonly bySlot = new Map<number, WorkerView>();
  readonly #byId = new Map<number | undefined, WorkerView>();
  readonly #unannounced = new Set<WorkerView>();
  readonly #options: FilledOptions;
  readonly #listener: ThreadsListener;
  #watchesEnds = false;

  /** Starts `minThreads`. Throws if Node refuses the options of a `Worker`. */
  constructor(options: FilledOptions, listener: ThreadsListener) {
    const refusals: unknown[] = [];
    let isAbandoned = false;
    this.#options = options;
    this.#listener = listener;
    this.executor = newExecutor(options, {
      onWorker: (worker, { slot }) => this.#add(worker, slot),
      onRefusal: (error) => {
        refusals[0] ??= error;
      },
      onUncaughtError: (error, origin) => isAbandoned || listener.failed(error, origin),
      plugins: [
        {
          onThreadStart: ({ threadId }) => this.#announce(this.#byId.get(threadId)),
          onThreadExit: (thread) => this.#remove(thread),
        },
      ],
    });
    const started = this.executor.prestartAllCoreThreads();
    if (refusals.length > 0) {
      // The caller gets the error, so the executor's own reports of it go nowhere.
      isAbandoned = true;
      started.catch(() => {});
      this.executor.shutdownNow();
      throw refusals[0];
    }
    this.#reportFailure(started);
    if (options.recordTiming || options.workerHistogram) this.watchEnds();
    for (const view of this.#unannounced) queueMicrotask(() => this.#announce(view));
  }

  /** It costs each later task time, so it waits until something needs it. */
  watchEnds(): void {
    if (!this.#watchesEnds) this.executor.use({ afterExecute: this.#listener.stopped });
    this.#watchesEnds = true;
  }

  /** Leaves out the threads that the pool has let go, though they may not have exited yet. */
  live(): WorkerView[] {
    return this.executor
      .threads()
      .filter(({ state }) => state !== 'retiring' && state !== 'terminating')
      .flatMap(({ threadId }) => this.#byId.get(threadId) ?? []);
  }

  tasksIn(slot: number): number {
    return this.executor.threads().find((thread) => thread.slot === slot)?.tasks.length ?? 0;
  }

  /** Starts one more thread, with no task for it. False if none has started. */
  grow(): boolean {
    const { executor, bySlot } = this;
    const { poolSize, corePoolSize, maximumPoolSize } = executor.stats();
    const before = bySlot.size;
    if (poolSize >= maximumPoolSize) return false;
    executor.reconfigure({ corePoolSize: poolSize + 1 });
    this.#reportFailure(executor.prestartCoreThread());
    executor.reconfigure({ corePoolSize });
    return bySlot.size > before;
  }

  #reportFailure(start: Promise<unknown>): void {
    start.catch((error) => this.executor.reportError(error));
  }

  /** The listener also keeps the pool from being collected while it has a thread, as piscina's is kept. */
  #add(worker: Worker, slot: number): void {
    const view = new WorkerView(worker, slot, this.#options.workerHistogram, this.#listener.usageOf);
    worker.on('message', (message) => this.#listener.message(message));
    this.bySlot.set(slot, view);
    this.#byId.set(view.id, view);
    this.#unannounced.add(view);
  }

  #announce(view: WorkerView | undefined): void {
    if (view !== undefined && this.#unannounced.delete(view)) this.#listener.created(view);
  }

  #remove({ threadId, slot }: ThreadInfo): void {
    const view = this.#byId.get(threadId);
    if (view === undefined) return;
    view.destroyed = true;
    this.#byId.delete(threadId);
    this.#unannounced.delete(view);
    if (this.bySlot.get(slot) === view) this.bySlot.delete(slot);
    this.#listener.destroyed(view);
  }
}
