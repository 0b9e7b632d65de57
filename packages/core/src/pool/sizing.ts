import type { ThreadExitReason } from '../api/plugin.js';
import type { Timer } from '../platform/clock.js';
import type { Backend } from './backend.js';
import type { Operations } from './operations.js';
import { type Lifecycle, RUNNING, STOP } from './run-state.js';
import type { Settings } from './settings.js';
import { PAUSED } from './task.js';
import type { Worker } from './worker.js';
import type { Workers } from './workers.js';
import type { Workload } from './workload.js';

const LOOKS_PER_KEEP_ALIVE = 16;
/** After this many threads in a row die without having run a task, the next starts only when there is work for it. */
const MAX_FRUITLESS_REPLACEMENTS = 3;

interface Parts {
  readonly lifecycle: Readonly<Lifecycle>;
  readonly settings: Settings;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'collect' | 'tasksOf' | 'needsThread'>;
  readonly workers: Workers;
  readonly workload: Workload;
}

/** Out of line, so that the closure holds the weak reference and nothing else. */
function lookThrough(reference: WeakRef<Sizing>): () => void {
  return () => reference.deref()?.lookForIdleThreads();
}

/** How many threads the pool has, apart from those that a submission starts. */
export class Sizing {
  /** How many running tasks have submitted subtasks, and so may need every thread again at any moment. */
  forkingCount = 0;
  private readonly parts: Parts;
  private fruitlessDeaths = 0;
  private keepAliveTimer: Timer | undefined = undefined;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Starts the threads without which accepted work would wait for ever, and lets go those that a shutdown has freed. */
  rebalance(): void {
    const { lifecycle, workers, workload, backend, settings } = this.parts;
    if (lifecycle.state !== RUNNING) this.trim();
    if (lifecycle.state >= STOP) return;
    if (workload.slotLanes.size > 0) this.fillKeyedSlots();
    if (workers.size === 0) {
      if ((workload.runnableCount > 0 && !workload.isHalted) || (backend.needsThread && lifecycle.state === RUNNING))
        workers.add();
    }
    if (workers.launcher.delayed.size > 0) workers.launcher.proceed();
    if (this.keepAliveTimer === undefined && settings.keepAliveMs !== Infinity && this.mayShrink())
      this.watchIdleThreads();
  }

  /** Call this when queued tasks may run that could not before, or the sizes have changed. */
  growForQueue(): void {
    const { lifecycle, workers, workload, settings } = this.parts;
    if (lifecycle.state >= STOP || workload.isHalted) return;
    const wanted = settings.growth === 'eager' ? settings.maximumPoolSize : settings.corePoolSize;
    while (workers.size < wanted && workers.size < workload.runnableCount) workers.add();
  }

  /** Call this after losing a thread that the pool did not want to lose. */
  replace({ slot }: Worker): void {
    const { lifecycle, settings, workload, workers } = this.parts;
    if (lifecycle.state >= STOP || workers.size >= settings.maximumPoolSize) return;
    const wanted = lifecycle.state === RUNNING && this.fruitlessDeaths <= MAX_FRUITLESS_REPLACEMENTS;
    if (wanted || workload.runnableCount > workers.size)
      workers.add(slot <= settings.maximumPoolSize ? slot : undefined);
  }

  noteCrash(wasFruitless: boolean): void {
    this.fruitlessDeaths = wasFruitless ? this.fruitlessDeaths + 1 : 0;
  }

  /** Call this when a thread has finished a task. */
  reconsider(worker: Worker): void {
    const { lifecycle, settings, workers } = this.parts;
    // In a shutdown, a thread that works is worth more than one that may yet fail to start.
    const mayLeave = lifecycle.state !== RUNNING && workers.launcher.pendingCount === 0;
    if (mayLeave || workers.size > settings.maximumPoolSize || worker.slot > settings.maximumPoolSize)
      this.dismissIfSurplus(worker);
  }

  /** Call this after the settings change. Threads that are busy now leave as their tasks end. */
  resize(): void {
    this.stopWatching();
    for (const worker of this.parts.workers.highestSlotFirst()) this.dismissIfSurplus(worker);
    this.growForQueue();
  }

  stopWatching(): void {
    this.keepAliveTimer?.cancel();
    this.keepAliveTimer = undefined;
  }

  /**
   * Retires threads that stay idle. It samples their counts instead of reading the clock for each task, so a thread may
   * stay up to an eighth longer than `keepAliveMs`, and never less.
   */
  lookForIdleThreads(): void {
    const { operations, backend, workers, workload, settings } = this.parts;
    operations.run(() => {
      this.keepAliveTimer = undefined;
      backend.collect();
      const now = operations.clock.now();
      for (const worker of workers.highestSlotFirst()) {
        if (worker.completed !== worker.completedWhenSeen || !this.isIdle(worker)) {
          worker.completedWhenSeen = worker.completed;
          worker.idleSince = now;
        } else if (now - worker.idleSince >= settings.keepAliveMs && this.mayShrink()) {
          if (workload.isHalted || workload.runnableCount < workers.size) workers.dismiss(worker, 'idle');
        }
      }
    });
  }

  /** The timer does not hold the pool. */
  private watchIdleThreads(): void {
    const { operations, settings } = this.parts;
    const delayMs = Math.max(1, settings.keepAliveMs / LOOKS_PER_KEEP_ALIVE);
    this.keepAliveTimer = operations.clock.setTimer(lookThrough(new WeakRef(this)), delayMs, false);
  }

  private mayShrink(): boolean {
    const { workers, settings } = this.parts;
    return workers.size > (settings.allowCoreThreadTimeOut ? 0 : settings.corePoolSize);
  }

  /**
   * After the maximum is lowered, the pool may be full of threads in higher slots. They give way as their tasks end, or
   * pause: a paused task may be waiting for one that needs the slot.
   */
  private fillKeyedSlots(): void {
    const { workers, workload, settings, backend } = this.parts;
    if (workload.isHalted) return;
    for (const [slot, lane] of workload.slotLanes) {
      if (lane.tasks.size === 0 || workers.isSlotTaken(slot) || slot > settings.maximumPoolSize) continue;
      for (const worker of workers.highestSlotFirst()) {
        const isInTheWay = workers.size >= settings.maximumPoolSize && worker.slot > settings.maximumPoolSize;
        if (isInTheWay && backend.tasksOf(worker).every(({ state }) => state === PAUSED))
          workers.dismiss(worker, 'resized');
      }
      if (workers.size < settings.maximumPoolSize) workers.add(slot);
    }
  }

  /** Lets idle threads go while the pool is above its maximum, or is shut down and has no work for them. */
  trim(): void {
    if (this.surplusReason() === undefined) return;
    for (const worker of this.parts.workers.highestSlotFirst()) this.dismissIfSurplus(worker);
  }

  private dismissIfSurplus(worker: Worker): void {
    const { workers, settings } = this.parts;
    const reason = this.surplusReason();
    if ((reason === undefined && worker.slot <= settings.maximumPoolSize) || !this.isIdle(worker)) return;
    // One that is only in too high a slot is replaced by one in a lower.
    if (workers.dismiss(worker, reason ?? 'resized') && reason === undefined) this.replace(worker);
  }

  private isIdle(worker: Worker): boolean {
    const { backend, workload } = this.parts;
    const awaited = !workload.isHalted && (workload.slotLanes.get(worker.slot)?.tasks.size ?? 0) > 0;
    return !awaited && backend.tasksOf(worker).length === 0;
  }

  private surplusReason(): ThreadExitReason | undefined {
    const { lifecycle, settings, workload, workers } = this.parts;
    if (lifecycle.state !== RUNNING && workload.size < workers.size && this.forkingCount === 0) return 'shutdown';
    return workers.size > settings.maximumPoolSize ? 'resized' : undefined;
  }
}
