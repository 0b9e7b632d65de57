import type { Worker } from 'node:worker_threads';
import { Durations, type HistogramSummary } from './histogram.js';

/** A thread, as a load balancer and the events `workerCreate` and `workerDestroy` see it. */
export interface PiscinaWorker {
  readonly id: number;
  /** How many tasks it has, or `Infinity` with an abortable one, which shares its thread with no other. */
  readonly currentUsage: number;
  readonly isRunningAbortableTask: boolean;
  /** Null without the option `workerHistogram`. */
  readonly histogram: HistogramSummary | null;
  readonly terminating: boolean;
  readonly destroyed: boolean;
}

export class WorkerView implements PiscinaWorker {
  readonly id: number;
  readonly worker: Worker;
  readonly slot: number;
  readonly runTimes: Durations | undefined;
  /** piscina sets this only within one call of its own, so no program ever sees it true. */
  readonly terminating = false;
  destroyed = false;
  readonly #usageOf: (slot: number) => number;

  constructor(worker: Worker, slot: number, recordsRuns: boolean, usageOf: (slot: number) => number) {
    this.id = worker.threadId;
    this.worker = worker;
    this.slot = slot;
    this.runTimes = recordsRuns ? new Durations() : undefined;
    this.#usageOf = usageOf;
  }

  get currentUsage(): number {
    return this.destroyed ? 0 : this.#usageOf(this.slot);
  }

  get isRunningAbortableTask(): boolean {
    return this.currentUsage === Infinity;
  }

  get histogram(): HistogramSummary | null {
    return this.runTimes?.summary() ?? null;
  }
}
