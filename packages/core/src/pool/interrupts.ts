import { CancellationError, ThreadCrashError } from '../errors.js';
import type { Timer } from '../platform/clock.js';
import type { Backend, Severity } from './backend.js';
import type { Exits } from './exits.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import type { Settings } from './settings.js';
import type { Sizing } from './sizing.js';
import { ENDED, type EndStatus, NEW, ON_CALLER, PAUSED, PUBLISHED, type Task, WAITING } from './task.js';
import type { TaskList } from './task-list.js';
import type { Worker } from './worker.js';
import type { Workers } from './workers.js';
import type { Workload } from './workload.js';

/** A thread has at least this long to answer before it counts as blocked. */
const SHORTEST_ANSWER_MS = 500;

interface Parts {
  readonly settings: Settings;
  readonly operations: Operations;
  readonly backend: Backend;
  readonly workers: Workers;
  readonly workload: Workload;
  readonly waiting: TaskList;
  readonly sizing: Sizing;
  readonly outcomes: Outcomes;
  readonly exits: Exits;
}

const isOverdue = (task: Task): boolean => task.extras?.interrupt === 'overdue';

/** A generator that stands at its `yield` runs no code, so it cannot be what blocks its thread. */
const isStanding = ({ state, extras }: Task): boolean =>
  state === PAUSED && extras!.stream !== undefined && extras!.subtasks === undefined;

/** Ends tasks early: takes out those that have not started, signals those that have, and kills threads that ignore it. */
export class Interrupts {
  /** Threads that have an overdue task, and are spared for the sake of their others. Each has a timer for its answer. */
  readonly doomed = new Map<Worker, Timer>();
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Ends a task wherever it is. False if its outcome was already decided. */
  abort(task: Task, status: EndStatus, error: unknown, severity: Severity): boolean {
    const { backend, outcomes } = this.parts;
    if (this.abortUnstarted(task, status, error)) return true;
    // A result that is already in is better than a cancellation.
    if (task.state <= PAUSED) backend.collect();
    if (task.state > ON_CALLER || !this.interrupt(task, status, error as Error, severity)) return false;
    outcomes.tell(task, error, status === 'cancelled', backend.workerOf(task));
    return true;
  }

  abortUnstarted(task: Task, status: EndStatus, error: unknown): boolean {
    const { backend, workload, waiting, outcomes } = this.parts;
    if (task.state > PUBLISHED || (task.state === PUBLISHED && !backend.withdraw(task))) return false;
    if (task.state === WAITING) waiting.remove(task);
    else if (task.state !== NEW) workload.remove(task);
    task.state = NEW;
    outcomes.drop(task, status, error, status === 'cancelled');
    return true;
  }

  /** For a task that has started. True if this decides its outcome, in which case the caller must tell its owner. */
  interrupt(task: Task, status: EndStatus, error: Error, severity: Severity): boolean {
    const { backend, settings, operations } = this.parts;
    if (task.state === PUBLISHED && backend.hasEnded?.(task)) return false;
    const extras = task.needExtras();
    const decides = extras.earlyOutcome === undefined;
    extras.earlyOutcome ??= { status, error };
    if (severity === 'leave') return decides;
    if (severity === 'force' && settings.interruptGraceMs !== Infinity)
      extras.graceTimer ??= operations.setTimer(() => this.endGrace(task), settings.interruptGraceMs);
    this.cancelSubtasks(task, severity);
    if (extras.interrupt !== undefined) return decides;
    extras.interrupt = 'sent';
    if (task.state !== ON_CALLER) backend.interrupt(task, error);
    else operations.later(() => extras.callerContext!.interrupt(error));
    return decides;
  }

  /** Each generation is an operation of its own, so that a deep chain needs no deep stack. */
  cancelSubtasks(parent: Task, severity: Severity): void {
    const { operations } = this.parts;
    const subtasks = parent.extras?.subtasks;
    if (subtasks === undefined || subtasks.size === 0) return;
    operations.post(() => {
      const error = new CancellationError(`The task was cancelled with its parent, "${parent.name}"`);
      // Latest first: cancelling an early task makes room, and a later one must not be started in it.
      for (const task of [...subtasks].reverse()) this.abort(task, 'cancelled', error, severity);
    });
  }

  /** Kills each doomed thread that has only overdue tasks left, and forgets those whose overdue tasks have stopped. */
  reviewDoomed(): void {
    const { backend, exits } = this.parts;
    for (const [worker, timer] of this.doomed) {
      const tasks = worker.state === 'retiring' || worker.state === 'unwanted' ? backend.tasksOf(worker) : [];
      const hasOverdue = tasks.some(isOverdue);
      if (hasOverdue && !tasks.every(isOverdue)) continue;
      timer.cancel();
      this.doomed.delete(worker);
      if (hasOverdue) exits.kill(worker);
    }
  }

  private endGrace(task: Task): void {
    const { backend, workers, sizing, outcomes, operations } = this.parts;
    const extras = task.extras!;
    if (task.state === ON_CALLER) {
      // There is no thread to take from it, so the pool only stops waiting.
      extras.interrupt = 'abandoned';
      outcomes.finish(task, undefined, true, undefined, operations.clock.now(), operations.clock.now());
      return;
    }
    backend.collect();
    if (task.state === ENDED) return;
    const worker = backend.workerOf(task)!;
    extras.interrupt = 'overdue';
    // Retiring it before the last look means that, if the task ends just now, the thread claims no other to die with.
    const wasMember = workers.dismiss(worker, 'killed');
    backend.collect();
    if (!this.doomed.has(worker)) this.awaitAnswer(worker);
    this.reviewDoomed();
    if (wasMember) sizing.replace(worker);
  }

  private awaitAnswer(worker: Worker): void {
    const { backend, settings, operations, exits } = this.parts;
    const check = (): void => {
      backend.collect();
      const suspects = backend.tasksOf(worker).filter((task) => isOverdue(task) && !isStanding(task));
      if (suspects.length === 0 || !backend.isBlocked?.(worker, suspects)) {
        this.awaitAnswer(worker);
        return;
      }
      const { name } = worker.info;
      // Node cannot say whose code runs after an `await`, so the message says only what is known.
      const message = `Thread ${name} was killed, since it stayed blocked while its interrupted task "${suspects[0]!.name}" had not stopped`;
      exits.kill(worker, new ThreadCrashError(message, name));
    };
    backend.ping?.(worker);
    this.doomed.set(worker, operations.setTimer(check, Math.max(settings.interruptGraceMs, SHORTEST_ANSWER_MS)));
  }
}
