import type { TaskOptions } from '../api/task.js';
import { CancellationError } from '../errors.js';
import { invalidOption } from '../options.js';
import { ensureStack } from '../platform/stack.js';
import type { Backend } from './backend.js';
import type { Deadlines } from './deadlines.js';
import { recordOutcome } from './future.js';
import type { ReportError } from './guarded-queue.js';
import type { Hooks } from './hooks.js';
import type { Interrupts } from './interrupts.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import type { Placement } from './placement.js';
import type { Refusals } from './refusal.js';
import { type Lifecycle, RUNNING, STOP } from './run-state.js';
import { Signals } from './signals.js';
import type { Sizing } from './sizing.js';
import { ENDED, type EndStatus, NEW, type Task, WAITING } from './task.js';
import type { TaskList } from './task-list.js';
import { applyTaskOptions } from './task-options.js';

const resolved = Promise.resolve();

interface Parts {
  readonly lifecycle: Readonly<Lifecycle>;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'release'>;
  readonly hooks: Hooks;
  /** Submissions that wait for room, first come first served. */
  readonly waiting: TaskList;
  readonly sizing: Sizing;
  readonly outcomes: Outcomes;
  readonly interrupts: Interrupts;
  readonly deadlines: Deadlines;
  readonly placement: Placement;
  readonly refusals: Refusals;
  readonly reportError: ReportError;
}

/** The steps of a submission. Users' code runs between them, so each is an operation of its own or needs none. */
export class Admission {
  /** A waiter is out of the list while its input is copied, and nothing may pass it. */
  isAdmittingWaiter = false;
  private readonly parts: Parts;
  private readonly signals: Signals;

  constructor(parts: Parts) {
    this.parts = parts;
    this.signals = new Signals(parts.operations, parts.interrupts);
  }

  /**
   * Throws only for a task with no `reject`, and then only for bad options, a refusal or a full stack. A task that
   * `canWait` waits for room instead of being refused.
   */
  submit(task: Task, options: TaskOptions | undefined, canWait: boolean): void {
    const { operations, hooks, placement } = this.parts;
    try {
      const isPlain = options === undefined && !canWait && task.extras === undefined;
      if (!isPlain || hooks.watchSubmissions || !operations.isIdle || !placement.append(task))
        this.submitInSteps(task, options, canWait);
    } catch (error) {
      // Anything but a refusal or a bad option means that the stack is full, so not even a call can be made here.
      if (task.state !== ENDED) void resolved.then(this.recover.bind(this, task, error));
      if (task.reject === undefined && (task.state === NEW || task.state === ENDED)) throw error;
    }
  }

  /** Nothing refuses a subtask, since its parent could never finish without it. */
  submitSubtask(task: Task, parent: Task, options: TaskOptions | undefined): void {
    const { operations, placement, lifecycle, outcomes, sizing } = this.parts;
    const extras = task.needExtras();
    extras.parent = parent;
    extras.depth = parent.needExtras().depth + 1;
    if (!this.open(task, options) || !placement.prepare(task)) return;
    operations.change(() => {
      const isOrphan = parent.extras!.interrupt !== undefined || lifecycle.state >= STOP;
      if (isOrphan)
        outcomes.drop(task, 'cancelled', new CancellationError('The parent task has been interrupted'), true);
      else if (waitsForAncestor(task)) {
        const error = invalidOption(
          "A subtask's orderKey",
          extras.orderKey,
          'other than that of a task that waits for it',
        );
        outcomes.drop(task, 'failed', error, false);
      } else {
        if (parent.state !== ENDED) this.adopt(task, parent);
        placement.accept(task, false);
        sizing.growForQueue();
      }
    }, undefined);
  }

  /** Call this after anything that may make room. */
  admitWaiters(): void {
    const { waiting, placement, lifecycle, refusals, operations } = this.parts;
    if (this.isAdmittingWaiter || refusals.deciding > 0) return;
    this.isAdmittingWaiter = true;
    try {
      for (let task = waiting.first; task !== undefined; task = waiting.first) {
        if (lifecycle.state === RUNNING && !placement.hasRoom(task)) return;
        waiting.remove(task);
        task.state = NEW;
        if (lifecycle.state === RUNNING && placement.prepare(task)) operations.change(this.place, task);
        // It was placed, or has ended: its input could not be copied, or a hook has cancelled it.
        if (task.state !== NEW) continue;
        if (lifecycle.state === RUNNING) {
          this.wait(task, waiting.first);
          return;
        }
        refusals.refuse(task);
      }
    } finally {
      this.isAdmittingWaiter = false;
    }
  }

  private submitInSteps(task: Task, options: TaskOptions | undefined, canWait: boolean): void {
    const { operations, placement, refusals } = this.parts;
    if (operations.isOpen) {
      this.submitLater(task, options, canWait);
      return;
    }
    if (operations.hasNotifications && !operations.isNotifying) ensureStack();
    if (!this.open(task, options)) return;
    if (canWait) this.offerOrWait(task);
    else if (!placement.offer(task, false)) refusals.refuse(task);
  }

  private readonly place = (task: Task): boolean => this.parts.placement.place(task, true);

  private offerOrWait(task: Task): void {
    const { waiting, placement, lifecycle, refusals } = this.parts;
    if (waiting.size === 0 && !this.isAdmittingWaiter && placement.offer(task, true)) return;
    if (lifecycle.state === RUNNING) this.wait(task, undefined);
    else refusals.refuse(task);
  }

  private wait(task: Task, before: Task | undefined): void {
    this.parts.backend.release(task);
    this.parts.waiting.insertBefore(task, before);
    task.state = WAITING;
  }

  /** False if the task has already ended. */
  private open(task: Task, options: TaskOptions | undefined): boolean {
    const { operations, hooks, deadlines } = this.parts;
    if (options !== undefined) {
      try {
        applyTaskOptions(task, options, operations.clock);
      } catch (error) {
        // A promise that is rejected on a full stack may stay pending, or be left out of the unhandled rejections.
        ensureStack();
        if (task.future !== undefined) recordOutcome(task.future, 'failed', error, false);
        task.reject?.(error, false);
        task.state = ENDED;
        if (task.reject === undefined) throw error;
        return false;
      }
    }
    if (hooks.watchSubmissions) hooks.submitted(task);
    const { extras } = task;
    if (extras !== undefined && task.state === NEW) {
      deadlines.submitted(task, extras);
      if (extras.signal !== undefined) this.signals.watch(task, extras.signal);
    }
    return task.state === NEW;
  }

  /** For a submission from inside a queue or a thread factory. What `execute` would have thrown is reported. */
  private submitLater(task: Task, options: TaskOptions | undefined, canWait: boolean): void {
    task.reject ??= (error, chosen) => chosen || this.parts.reportError(error, { taskName: task.name });
    this.parts.operations.later(() => task.state === NEW && this.submit(task, options, canWait));
  }

  /** After a stack overflow, on an empty stack: fails the task unless it was placed, and does what was left undone. */
  private recover(task: Task, error: unknown): void {
    const { operations, outcomes } = this.parts;
    operations.run(() => task.state === NEW && outcomes.drop(task, 'refused', error, task.reject === undefined));
  }

  private adopt(task: Task, parent: Task): void {
    const extras = parent.extras!;
    if (extras.subtasks === undefined) {
      extras.subtasks = new Set();
      this.parts.sizing.forkingCount++;
      parent.onEnd(this.parentEnded);
    }
    extras.subtasks.add(task);
    task.onEnd(leaveParent);
  }

  /** The subtasks of a parent that has succeeded run on. Those of any other are of no use. */
  private readonly parentEnded = (parent: Task, status: EndStatus): void => {
    this.parts.sizing.forkingCount--;
    if (status !== 'fulfilled') this.parts.interrupts.cancelSubtasks(parent, 'signal');
  };
}

function leaveParent(task: Task): void {
  task.parent!.extras!.subtasks!.delete(task);
}

function waitsForAncestor({ orderKey, parent }: Task): boolean {
  if (orderKey === undefined) return false;
  for (let ancestor = parent; ancestor !== undefined; ancestor = ancestor.parent)
    if (ancestor.orderKey === orderKey && ancestor.state !== ENDED) return true;
  return false;
}
