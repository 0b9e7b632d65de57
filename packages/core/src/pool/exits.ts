import { ThreadCrashError } from '../errors.js';
import type { Backend, WorkerExit } from './backend.js';
import { crashError, startError } from './exit-errors.js';
import type { ReportError } from './guarded-queue.js';
import type { Hooks } from './hooks.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import type { Settings } from './settings.js';
import type { Sizing } from './sizing.js';
import type { Task } from './task.js';
import type { Worker } from './worker.js';
import type { Workers } from './workers.js';
import type { Workload } from './workload.js';

/** A killed thread that has not exited after this long is inside a native call. */
const STUCK_AFTER_MS = 1000;
/** How long the teardown of a thread may keep its replacement from starting, unless the grace is longer. */
const LONGEST_TEARDOWN_MS = 30_000;

interface Parts {
  readonly settings: Settings;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'collect' | 'tasksOf' | 'startedAt' | 'needsThread'>;
  readonly hooks: Hooks;
  readonly workers: Workers;
  readonly workload: Workload;
  readonly sizing: Sizing;
  readonly outcomes: Outcomes;
  readonly reportError: ReportError;
}

/** How threads end, by themselves or by force, and what becomes of their tasks. */
export class Exits {
  private readonly parts: Parts;
  /** A failed start that is held back while another thread may yet start. If none does, the tasks get that one's error. */
  private heldFailure: Error | undefined = undefined;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Bounds how long each leaving thread may take over anything but a task, which has its own grace. */
  watchLeavingThreads(isStopping: boolean): void {
    const { workers, settings, backend } = this.parts;
    const graceMs = settings.interruptGraceMs;
    if (graceMs === Infinity) return;
    for (const worker of workers.leaving) {
      if (worker.exitTimer !== undefined) continue;
      // Nobody needs an unwanted thread's load to end, and it may never.
      if (isStopping || (worker.state === 'unwanted' && !backend.needsThread))
        this.killIfIdleAfter(worker, graceMs, false);
      else if (workers.isSlotTaken(worker.slot))
        this.killIfIdleAfter(worker, Math.max(graceMs, LONGEST_TEARDOWN_MS), true);
    }
  }

  /** Call this when a leaving thread's time should be counted afresh. */
  resetTimer(worker: Worker): void {
    if (worker.isKilled) return;
    worker.exitTimer?.cancel();
    worker.exitTimer = undefined;
  }

  /** Ends a leaving thread by force. Its tasks that have not been interrupted fail with `error`. */
  kill(worker: Worker, error?: Error): void {
    const { backend, operations, workers, workload, outcomes } = this.parts;
    const now = operations.clock.now();
    worker.abandoned = backend.tasksOf(worker).map((task) => ({ task, startedAt: backend.startedAt(task) ?? now }));
    this.resetTimer(worker);
    worker.exitTimer = operations.setTimer(() => this.reportStuck(worker), STUCK_AFTER_MS, false);
    workers.kill(worker);
    for (const { task, startedAt } of worker.abandoned.toReversed()) {
      const extras = task.needExtras();
      extras.interrupt = 'abandoned';
      worker.completed++;
      workload.remove(task);
      outcomes.finish(task, worker, extras.earlyOutcome !== undefined, error, startedAt, now);
    }
  }

  /** The one way out for a thread. */
  exited(worker: Worker, exit: WorkerExit, tasks: readonly Task[], told: boolean): void {
    const { workers, workload, sizing, hooks } = this.parts;
    const unplanned = workers.isMember(worker);
    const failed = tasks.length > 0 || !worker.leftAsPlanned(exit);
    const { isLoading } = worker;
    workers.exited(worker);
    for (const { task } of worker.abandoned) workload.releaseKey(task);
    let error: Error | undefined;
    if (failed && isLoading) {
      error = startError(worker, exit);
      this.failTasks(worker, tasks, () => error!);
      this.startFailed(worker, error, worker.endStart(error) || told || tasks.length > 0, unplanned);
    } else if (failed) {
      error = crashError(worker, tasks.at(-1), exit);
      sizing.noteCrash(tasks.length === 0 && worker.completed === 0);
      this.failTasks(worker, tasks, (task) => (task === tasks.at(-1) ? error! : crashError(worker, task, exit)));
      if (unplanned) sizing.replace(worker);
      if (tasks.length === 0 && !told) this.parts.reportError(error, { threadName: worker.info.name });
    }
    const reason = !failed ? worker.exitReason! : isLoading ? 'start-failed' : 'crashed';
    hooks.threadExited(worker, { code: exit.code, signal: exit.signal, error, reason });
    // The backend may have opened again what the thread had claimed and not begun.
    if (workload.isHalted) workload.halt();
  }

  reportHeldFailure(): void {
    const error = this.heldFailure;
    this.heldFailure = undefined;
    if (error !== undefined) this.parts.reportError(error);
  }

  /** Latest first, so that a subtask's failure finds its parent still there to take it. */
  private failTasks(worker: Worker, tasks: readonly Task[], errorFor: (task: Task) => Error): void {
    const { workload, outcomes, backend, operations } = this.parts;
    const now = operations.clock.now();
    for (const task of tasks.toReversed()) {
      workload.remove(task);
      outcomes.finish(task, worker, false, errorFor(task), backend.startedAt(task) ?? now, now);
    }
  }

  private startFailed(worker: Worker, error: Error, told: boolean, wasWanted: boolean): void {
    const { workers, workload, outcomes } = this.parts;
    const { launcher } = workers;
    if (!wasWanted) {
      if (!told) this.parts.reportError(error, { threadName: worker.info.name });
      return;
    }
    launcher.failed();
    const hasReadyThread = workers.size > launcher.pendingCount;
    const isLastHope = !hasReadyThread && launcher.starting.size === 0;
    if (isLastHope) for (const other of [...launcher.delayed]) workers.dismiss(other, 'start-failed', error);
    // These tasks have no other thread to wait for.
    const stranded = isLastHope ? workload.drain() : workload.drainSlot(worker.slot);
    for (const task of stranded) outcomes.drop(task, 'failed', error, false);
    this.heldFailure = told || stranded.length > 0 ? undefined : error;
    if (hasReadyThread || isLastHope) this.reportHeldFailure();
  }

  private killIfIdleAfter(worker: Worker, delayMs: number, reports: boolean): void {
    const { operations, backend } = this.parts;
    const { name } = worker.info;
    const { completed } = worker;
    worker.exitTimer = operations.setTimer(() => {
      worker.exitTimer = undefined;
      backend.collect();
      // Otherwise the operation ends by setting a new timer.
      if (backend.tasksOf(worker).length > 0 || (reports && worker.completed !== completed)) return;
      this.kill(worker);
      const message = `Thread ${name} was killed, since its teardown kept its replacement waiting for ${delayMs} ms`;
      if (reports) this.parts.reportError(new ThreadCrashError(message, name), { threadName: name });
    }, delayMs);
  }

  private reportStuck(worker: Worker): void {
    const { name } = worker.info;
    const taskName = worker.abandoned.at(-1)?.task.name;
    const message = `Thread ${name} is stuck${taskName === undefined ? '' : ` in task "${taskName}"`}, in a call that cannot be interrupted. The pool goes on without it, but cannot terminate until the call returns`;
    this.parts.workers.giveUpOn(worker);
    this.parts.reportError(new ThreadCrashError(message, name), { threadName: name, taskName });
  }
}
