import type { Reconfiguration } from '../api/executor.js';
import type { Timer } from '../platform/clock.js';
import type { Backend } from './backend.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import { type Lifecycle, RUNNING } from './run-state.js';
import type { Settings } from './settings.js';
import type { Sizing } from './sizing.js';
import { HELD, type Task } from './task.js';
import type { Worker } from './worker.js';
import type { Workers } from './workers.js';
import type { Workload } from './workload.js';

interface Parts {
  readonly lifecycle: Readonly<Lifecycle>;
  readonly settings: Settings;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'collect' | 'recycle'>;
  readonly workers: Workers;
  readonly workload: Workload;
  readonly sizing: Sizing;
  readonly outcomes: Pick<Outcomes, 'onCallers'>;
}

/** What the user can do to a running pool, short of submitting to it or shutting it down. */
export class Control {
  /** Each is called whenever the pool has come to rest after an operation, until it removes itself. */
  readonly watchers = new Set<() => void>();
  private readonly parts: Parts;
  pauseHold: Timer | undefined = undefined;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  reconfigure(changes: Reconfiguration): void {
    const { operations, settings, workers, workload, backend, sizing } = this.parts;
    // Read beforehand, since a getter is users' code.
    const copy = typeof changes === 'object' && changes !== null ? { ...changes } : changes;
    operations.run(() => {
      const { keyedSlots } = settings;
      settings.change(copy);
      if (workers.size > settings.maximumPoolSize) workload.takeBack();
      if (settings.keyedSlots !== keyedSlots) workload.moveKeyedTasks();
      backend.collect();
      sizing.resize();
    });
  }

  pause(): void {
    const { operations, lifecycle, workload } = this.parts;
    operations.post(() => lifecycle.state === RUNNING && workload.halt());
  }

  resume(): void {
    const { operations, lifecycle, workload, sizing } = this.parts;
    operations.post(() => {
      if (lifecycle.state !== RUNNING || !workload.isHalted) return;
      workload.resume();
      sizing.growForQueue();
    });
  }

  /** Accepted work keeps the process alive, and during a pause no backend knows of it. */
  holdWhilePaused(): void {
    const { operations, workload } = this.parts;
    if (workload.isHalted && workload.size > 0) this.pauseHold ??= operations.setTimer(() => this, Infinity);
    else if (this.pauseHold !== undefined) {
      this.pauseHold.cancel();
      this.pauseHold = undefined;
    }
  }

  /** Sets aside those of the tasks that have not started. A pool that is shut down must run them all. */
  hold(tasks: readonly Task[]): void {
    const { operations, lifecycle, workload } = this.parts;
    operations.post(() => {
      if (lifecycle.state === RUNNING) for (const task of tasks.toReversed()) workload.hold(task);
    });
  }

  release(tasks: readonly Task[]): void {
    const { operations, workload, sizing } = this.parts;
    operations.post(() => {
      for (const task of tasks) if (task.state === HELD) workload.requeue(task);
      sizing.growForQueue();
    });
  }

  /** Tasks that a `map` holds back do not count, since the caller may be the consumer that they wait for. */
  whenIdle(): Promise<void> {
    const { workload, outcomes } = this.parts;
    return this.when(() => workload.size === 0 && outcomes.onCallers.size === 0);
  }

  /** Starts up to `most` missing core threads. Resolves, to how many that was, once no thread is starting. */
  async prestart(most: number): Promise<number> {
    const { operations, lifecycle, settings, workers } = this.parts;
    const missing = lifecycle.state === RUNNING ? Math.min(most, Math.max(0, settings.corePoolSize - workers.size)) : 0;
    if (missing === Infinity) throw new RangeError('Cannot prestart the threads of a pool with corePoolSize Infinity');
    await this.keepingAlive(
      operations.run(() => {
        for (let count = 0; count < missing; count++) workers.add();
        return this.whenStarted(workers.highestSlotFirst());
      }),
    );
    return missing;
  }

  /** Resolves once each present thread has exited, and its replacement is ready. */
  async recycleThreads(): Promise<void> {
    const { operations, workers, backend } = this.parts;
    const old = operations.run(() => {
      const started = workers.all().filter(({ state }) => state !== 'delayed');
      for (const worker of started) backend.recycle?.(worker);
      return started;
    });
    await this.keepingAlive(this.when(() => old.every(({ state }) => state === 'exited' || state === 'stuck')));
    await this.keepingAlive(this.whenStarted(workers.highestSlotFirst()));
  }

  tellWatchers(): void {
    for (const watcher of this.watchers) watcher();
  }

  private when(condition: () => boolean): Promise<void> {
    const { operations, backend } = this.parts;
    return new Promise((resolve) => {
      const watcher = (): void => {
        if (!condition()) return;
        this.watchers.delete(watcher);
        resolve();
      };
      this.watchers.add(watcher);
      operations.post(() => backend.collect());
    });
  }

  private whenStarted(workers: readonly Worker[]): Promise<unknown> {
    return Promise.all(workers.filter((worker) => worker.isLoading).map((worker) => worker.whenStarted()));
  }

  /** Threads refer to the pool only weakly, and a caller that awaits this may have the only other reference. */
  private async keepingAlive(waiting: Promise<unknown>): Promise<void> {
    const timer = this.parts.operations.clock.setTimer(() => this, Infinity, true);
    try {
      await waiting;
    } finally {
      timer.cancel();
    }
  }
}
