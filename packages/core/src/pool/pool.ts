import type { WorkQueue } from '@threadwright/queues';
import type { ErrorOrigin, Executor, PoolStats, Reconfiguration } from '../api/executor.js';
import type { TaskInfo } from '../api/task.js';
import { Admission } from './admission.js';
import type { Clock, Crew, Timer } from './crew.js';
import { Deadlines } from './deadlines.js';
import { Hooks } from './hooks.js';
import { Lifecycle, RUNNING, STOP } from './lifecycle.js';
import { Outcomes } from './outcomes.js';
import { Roster } from './roster.js';
import { changedSettings, reserveQueue, type Settings } from './settings.js';
import { Signals } from './signals.js';
import type { Task } from './task.js';
import type { Worker } from './worker.js';
import { Workload } from './workload.js';

export interface PoolParts {
  readonly name: string;
  /** What plugins and policies are given as the pool. */
  readonly executor: Executor;
  readonly settings: Settings;
  readonly queue: WorkQueue<TaskInfo>;
  readonly clock: Clock;
  /** Must not throw. */
  readonly onUncaughtError: (error: unknown, origin: ErrorOrigin) => void;
  readonly makeCrew: (pool: Pool) => Crew;
}

/**
 * The state machine that both executors run on. It does no I/O and belongs to one thread, so it has no locks. Any call
 * out of it to user code may call back in, so each part puts its own state in order first.
 */
export class Pool {
  readonly name: string;
  readonly executor: Executor;
  readonly clock: Clock;
  settings: Settings;
  lastTaskId = 0;
  rejectedCount = 0;
  readonly lifecycle = new Lifecycle(this);
  readonly hooks = new Hooks(this);
  readonly roster = new Roster(this);
  readonly admission = new Admission(this);
  readonly outcomes = new Outcomes(this);
  readonly deadlines = new Deadlines(this);
  readonly signals = new Signals();
  readonly crew: Crew;
  readonly workload: Workload;
  private uncaughtErrorCount = 0;
  private readonly onUncaughtError: PoolParts['onUncaughtError'];

  constructor(parts: PoolParts) {
    this.name = parts.name;
    this.executor = parts.executor;
    this.clock = parts.clock;
    this.settings = parts.settings;
    this.onUncaughtError = parts.onUncaughtError;
    this.crew = parts.makeCrew(this);
    this.workload = new Workload(this, parts.queue);
    reserveQueue(parts.queue);
  }

  /** A task has run to its end, on `worker` or, without one, on its caller. */
  taskFinished(
    task: Task,
    worker: Worker | undefined,
    succeeded: boolean,
    value: unknown,
    startedAt: number,
    endedAt: number,
  ): void {
    if (worker !== undefined) {
      worker.completed++;
      this.workload.remove(task);
      // In a shutdown, a thread that works is worth more than one that may yet fail to start.
      const mayLeave = this.lifecycle.state !== RUNNING && !this.roster.launcher.isBusy;
      if (mayLeave || this.roster.size > this.settings.maximumPoolSize) this.roster.dismissIfSurplus(worker);
    }
    this.outcomes.finish(task, worker, succeeded, value, startedAt, endedAt);
    this.rebalance();
  }

  /** A thread claimed a task after its queue timeout, and did not run it. */
  taskExpired(task: Task): void {
    this.workload.remove(task);
    this.roster.trim();
    const { status, error } = task.extras!.interruption ?? {
      status: 'failed',
      error: this.deadlines.queueTimeoutError(task),
    };
    this.outcomes.drop(task, status, error, false);
    this.rebalance();
  }

  /** Call this after any change in the number of tasks or threads. */
  rebalance(): void {
    const { lifecycle, roster, workload, admission } = this;
    if (roster.size === 0 && workload.size > 0 && lifecycle.state < STOP) roster.add();
    workload.feed();
    if (admission.waiting.size > 0) admission.admitWaiters();
    if (lifecycle.state !== RUNNING) {
      roster.trim();
      lifecycle.tryTerminate();
    }
  }

  reconfigure(changes: Reconfiguration): void {
    const { roster, workload, crew } = this;
    const settings = changedSettings(this.settings, changes, workload.queue);
    if (changes.queueCapacity !== undefined) workload.queue.setCapacity?.(changes.queueCapacity);
    this.settings = settings;
    if (roster.size > settings.maximumPoolSize) workload.takeBack();
    crew.collect();
    const wanted = this.settings.growth === 'eager' ? this.settings.maximumPoolSize : this.settings.corePoolSize;
    while (roster.size < wanted && workload.queueSize > 0 && this.lifecycle.state < STOP) roster.add();
    roster.keepAlive.restart();
    // Those that are busy now leave as their tasks end.
    roster.trim();
    this.rebalance();
  }

  /** Starts the missing core threads. Resolves, to how many that was, once no thread is starting. */
  async prestart(): Promise<number> {
    const { roster } = this;
    const missing = this.lifecycle.state === RUNNING ? Math.max(0, this.settings.corePoolSize - roster.size) : 0;
    if (missing === Infinity) throw new RangeError('Cannot prestart the threads of a pool with corePoolSize Infinity');
    for (let count = 0; count < missing; count++) roster.add();
    this.rebalance();
    const starting = roster.newestFirst().filter((worker) => worker.phase !== 'ready');
    // Threads refer to the pool only weakly, and a caller that awaits this may have the only other reference.
    const hold = this.clock.setTimer(() => this, Infinity, true);
    try {
      await Promise.all(starting.map((worker) => worker.whenStarted()));
    } finally {
      hold.cancel();
    }
    return missing;
  }

  /** The figures as last seen. `crew.collect()` brings them up to date. */
  snapshot(): PoolStats {
    const { roster, workload, outcomes, settings } = this;
    return {
      poolSize: workload.places,
      activeCount: workload.size - workload.queueSize,
      largestPoolSize: roster.largestSize,
      queueSize: workload.queueSize,
      queuedBytes: workload.queuedBytes,
      waitingCount: this.admission.waiting.size,
      taskCount: outcomes.completedCount + workload.size,
      completedTaskCount: outcomes.completedCount,
      failedTaskCount: outcomes.failedCount,
      rejectedCount: this.rejectedCount,
      uncaughtErrorCount: this.uncaughtErrorCount,
      corePoolSize: settings.corePoolSize,
      maximumPoolSize: settings.maximumPoolSize,
      keepAliveMs: settings.keepAliveMs,
      allowCoreThreadTimeOut: settings.allowCoreThreadTimeOut,
      queueCapacity: workload.queue.capacity,
      maxQueuedBytes: settings.maxQueuedBytes,
      growth: settings.growth,
      interruptGraceMs: settings.interruptGraceMs,
    };
  }

  reportError(error: unknown, origin?: ErrorOrigin): void {
    this.uncaughtErrorCount++;
    this.onUncaughtError(error, { ...origin, poolName: this.name });
  }

  /** A timer on behalf of accepted work. */
  setTimer(callback: () => void, delayMs: number): Timer {
    return this.clock.setTimer(callback, delayMs, !this.crew.daemon);
  }
}
