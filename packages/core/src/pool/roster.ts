import type { ThreadStatus } from '../api/executor.js';
import type { ThreadExitReason } from '../api/plugin.js';
import type { ThreadExit } from '../api/thread-factory.js';
import { ThreadCrashError } from '../errors.js';
import { crashError, startError } from './exit-errors.js';
import { KeepAlive } from './keep-alive.js';
import { Launcher } from './launcher.js';
import { RUNNING, STOP } from './lifecycle.js';
import type { Pool } from './pool.js';
import { Worker } from './worker.js';

/** A killed thread that has not exited after this long is inside a native call. */
const STUCK_AFTER_MS = 1000;
/** After this many threads in a row die without having run a task, the next starts only when there is work for it. */
const MAX_FRUITLESS_REPLACEMENTS = 3;

/** The pool's threads. One that leaves stops counting at once, but delays termination until it has exited. */
export class Roster {
  size = 0;
  largestSize = 0;
  readonly keepAlive: KeepAlive;
  readonly launcher: Launcher;
  private readonly pool: Pool;
  private readonly members = new Set<Worker>();
  private readonly leaving = new Set<Worker>();
  private lastId = 0;
  private fruitlessDeaths = 0;

  constructor(pool: Pool) {
    this.pool = pool;
    this.keepAlive = new KeepAlive(pool);
    this.launcher = new Launcher(pool);
  }

  get isEmpty(): boolean {
    return this.size === 0 && this.leaving.size === 0;
  }

  all(): Worker[] {
    return [...this.members, ...this.leaving];
  }

  /** The order in which to let threads go: the newest is the least warm, and may not even have started. */
  newestFirst(): Worker[] {
    return [...this.members].reverse();
  }

  add(): void {
    const worker = new Worker(++this.lastId, this.pool.name, this.pool.clock.now());
    this.members.add(worker);
    this.largestSize = Math.max(this.largestSize, ++this.size);
    this.keepAlive.watch();
    this.launcher.launch(worker);
  }

  /** Call this after losing a thread that the pool did not want to lose. */
  replace(): void {
    const { lifecycle, settings, workload } = this.pool;
    if (lifecycle.state >= STOP || this.size >= settings.maximumPoolSize) return;
    const wanted = lifecycle.state === RUNNING && this.fruitlessDeaths <= MAX_FRUITLESS_REPLACEMENTS;
    if (wanted || workload.size > this.size) this.add();
  }

  /** Lets idle threads go while the pool is above its maximum, or is shut down and has no work for them. */
  trim(): void {
    if (this.surplusReason() === undefined) return;
    for (const worker of this.newestFirst()) this.dismissIfSurplus(worker);
  }

  dismissIfSurplus(worker: Worker): void {
    const reason = this.surplusReason();
    if (reason !== undefined && this.pool.crew.taskOf(worker) === undefined) this.dismiss(worker, reason);
  }

  dismiss(worker: Worker, reason: ThreadExitReason, startFailure?: Error): void {
    if (!this.members.delete(worker)) return;
    this.size--;
    worker.exitReason = reason;
    if (worker.phase === 'delayed') this.pool.crew.abandon();
    else {
      this.leaving.add(worker);
      this.pool.crew.retire(worker);
    }
    this.launcher.forget(worker);
    worker.endStart(startFailure);
  }

  /** Bounds how long a leaving thread may take over anything but a task, which has its own grace. */
  killAfterGrace(worker: Worker): void {
    const graceMs = this.pool.settings.interruptGraceMs;
    if (graceMs === Infinity || worker.killed || !this.leaving.has(worker)) return;
    worker.exitTimer ??= this.pool.setTimer(() => {
      worker.exitTimer = undefined;
      this.pool.crew.collect();
      if (this.pool.crew.taskOf(worker) === undefined) this.kill(worker);
      else this.killAfterGrace(worker);
    }, graceMs);
  }

  /** Ends a leaving thread by force, and its task with it. */
  kill(worker: Worker): void {
    const { crew, clock } = this.pool;
    if (worker.killed || !this.leaving.has(worker)) return;
    const task = crew.taskOf(worker);
    const startedAt = crew.startedAt(worker);
    worker.killed = true;
    worker.exitReason = 'killed';
    worker.lastTask = task && { task: task.describe(), startedAt };
    worker.exitTimer?.cancel();
    worker.exitTimer = clock.setTimer(() => this.reportStuck(worker), STUCK_AFTER_MS, false);
    crew.kill(worker);
    if (task === undefined) return;
    crew.forget(task);
    this.pool.taskFinished(task, worker, true, undefined, startedAt, clock.now());
  }

  threadReady(worker: Worker): void {
    worker.phase = 'ready';
    worker.idleSince = this.pool.clock.now();
    if (!worker.killed) {
      worker.exitTimer?.cancel();
      worker.exitTimer = undefined;
      if (this.pool.lifecycle.state >= STOP) this.killAfterGrace(worker);
    }
    this.launcher.succeeded(worker);
    worker.endStart();
    this.pool.hooks.threadStarted(worker);
  }

  /** The thread has reached a limit of its factory's, and has stopped claiming. */
  threadWornOut(worker: Worker): void {
    if (!this.members.has(worker)) return;
    this.dismiss(worker, 'recycled');
    this.replace();
    this.pool.rebalance();
  }

  /** The one way out for a thread. The crew has reported all that it finished. `told`: somebody has had the cause. */
  threadExited(worker: Worker, exit: ThreadExit, told = false): void {
    const { pool } = this;
    const unplanned = this.members.delete(worker);
    if (unplanned) this.size--;
    worker.exitTimer?.cancel();
    const task = pool.crew.taskOf(worker);
    const failed = task !== undefined || !worker.leftAsPlanned(exit);
    let error: Error | undefined;
    // It counts as leaving until its hooks have run, so that the pool cannot terminate under them.
    this.leaving.add(worker);
    worker.killed = true;

    if (failed && worker.phase !== 'ready') {
      error = startError(worker, exit);
      const heard = worker.endStart(error) || told;
      if (unplanned) this.launcher.failed(worker, error, heard);
      else if (!heard) pool.reportError(error, { threadName: worker.info.name });
    } else if (failed) {
      error = crashError(worker, task, exit);
      this.fruitlessDeaths = task === undefined && worker.completed === 0 ? this.fruitlessDeaths + 1 : 0;
      if (task !== undefined) {
        pool.crew.forget(task);
        pool.workload.remove(task);
      }
      if (unplanned) this.replace();
      if (task !== undefined)
        pool.outcomes.finish(task, worker, false, error, pool.crew.startedAt(worker), pool.clock.now());
      else if (!told) pool.reportError(error, { threadName: worker.info.name });
    }
    const reason = !failed ? worker.exitReason! : worker.phase === 'ready' ? 'crashed' : 'start-failed';
    pool.hooks.threadExited(worker, { code: exit.code, signal: exit.signal, error, reason });
    this.leaving.delete(worker);
    pool.rebalance();
  }

  describe(worker: Worker): ThreadStatus {
    const { crew } = this.pool;
    const task = crew.taskOf(worker);
    const run = task === undefined ? worker.lastTask : { task: task.describe(), startedAt: crew.startedAt(worker) };
    let state: ThreadStatus['state'] = worker.phase === 'ready' ? 'idle' : 'starting';
    if (worker.killed) state = 'terminating';
    else if (task !== undefined) state = 'running';
    else if (worker.exitReason !== undefined) state = 'retiring';
    return {
      ...worker.info,
      state,
      createdAt: worker.createdAt,
      completedTaskCount: worker.completed,
      activeMs: worker.thread?.activeMs?.(),
      task: run?.task,
      startedAt: run?.startedAt,
    };
  }

  private surplusReason(): ThreadExitReason | undefined {
    const { lifecycle, settings, workload } = this.pool;
    if (lifecycle.state !== RUNNING && workload.size < this.size) return 'shutdown';
    return this.size > settings.maximumPoolSize ? 'resized' : undefined;
  }

  private reportStuck(worker: Worker): void {
    const { name } = worker.info;
    const taskName = worker.lastTask?.task.name;
    const message = `Thread ${name} is stuck${taskName === undefined ? '' : ` in task "${taskName}"`}, in a call that cannot be interrupted. The pool goes on without it, but cannot terminate until the call returns`;
    this.pool.reportError(new ThreadCrashError(message, name), { threadName: name, taskName });
  }
}
