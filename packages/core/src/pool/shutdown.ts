import type { TaskInfo, UnstartedTask } from '../api/task.js';
import { CancellationError } from '../errors.js';
import type { Backend, Severity } from './backend.js';
import type { Exits } from './exits.js';
import type { Hooks } from './hooks.js';
import type { Interrupts } from './interrupts.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import { type Lifecycle, RUNNING, SHUTDOWN, STOP, TERMINATED, TIDYING } from './run-state.js';
import type { Settings } from './settings.js';
import type { Sizing } from './sizing.js';
import { ENDED, NEW, type Task } from './task.js';
import type { Workers } from './workers.js';
import type { Workload } from './workload.js';

interface Parts {
  readonly name: string;
  readonly lifecycle: Lifecycle;
  readonly settings: Settings;
  readonly operations: Operations;
  readonly backend: Backend;
  readonly hooks: Hooks;
  readonly workers: Workers;
  readonly workload: Workload;
  readonly sizing: Sizing;
  readonly outcomes: Outcomes;
  readonly exits: Exits;
  readonly interrupts: Interrupts;
}

export interface StopReport {
  readonly unstarted: UnstartedTask[];
  readonly interrupted: TaskInfo[];
}

/** Moves the pool through its five states, and gives back the tasks that will now never run. */
export class Shutdown {
  readonly terminationListeners = new Set<() => void>();
  /** Set while `shutdownNow` has tasks in hand that it has yet to end. */
  isRescuing = false;
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  shutdown(): void {
    const { lifecycle, operations, backend, hooks, workload, sizing } = this.parts;
    operations.post(() => {
      if (lifecycle.state !== RUNNING) return;
      lifecycle.state = SHUTDOWN;
      hooks.shutDown();
      backend.collect();
      if (!workload.isHalted && workload.held.size === 0) return;
      // What a pause or a slow consumer has kept back must now run, or the pool would never end.
      workload.resume();
      for (const task of workload.held.toArray()) workload.requeue(task);
      sizing.growForQueue();
    });
  }

  shutdownNow(): StopReport {
    const { name, lifecycle, operations, hooks } = this.parts;
    const report: StopReport = { unstarted: [], interrupted: [] };
    if (lifecycle.state >= STOP) return report;
    const wasRunning = lifecycle.state === RUNNING;
    // One error for all: a million stack traces would take seconds.
    const dropped = new CancellationError(`Pool "${name}" was stopped before the task started`);
    const { drained, running } = operations.run(() => this.stop());
    // A `rescue` hook is users' code, so each task is an operation of its own.
    for (const task of running)
      if (this.interrupt(task) && task.parent === undefined) report.interrupted.push(task.describe());
    for (const task of drained) {
      const handover = task.state === NEW ? hooks.rescue(task, false) : undefined;
      if (task.state !== NEW) continue;
      operations.change(() => {
        if (handover === undefined) this.giveBack(task, dropped, report.unstarted);
        else this.parts.outcomes.handOver(task, 'cancelled', handover);
      }, undefined);
    }
    operations.run(() => {
      this.isRescuing = false;
      if (wasRunning) hooks.shutDown();
    });
    return report;
  }

  /** Like `shutdownNow`, for the queue alone. Subtasks stay, since their parents are left to finish. */
  cancelQueued(): UnstartedTask[] {
    const { name, operations, workload, backend } = this.parts;
    const unstarted: UnstartedTask[] = [];
    const error = new CancellationError(`The queue of pool "${name}" was cancelled before the task started`);
    operations.run(() => {
      const drained = workload.drain((task) => task.parent === undefined);
      for (const task of drained) this.giveBack(task, error, unstarted);
      backend.collect();
    });
    return unstarted;
  }

  /** Call this after anything that may allow termination, once no task waits or is in hand, and no hook is to be told. */
  tryTerminate(): void {
    const { lifecycle, workload, workers, outcomes, hooks, exits, sizing, settings, backend } = this.parts;
    if (lifecycle.state === RUNNING || lifecycle.state >= TIDYING) return;
    if (workload.size > 0 || !workers.isEmpty || outcomes.handovers > 0 || outcomes.onCallers.size > 0) return;
    lifecycle.state = TIDYING;
    sizing.stopWatching();
    backend.close?.();
    exits.reportHeldFailure();
    hooks.tidy(() => {
      lifecycle.state = TERMINATED;
      settings.releaseQueue();
      hooks.detachAll();
      for (const listener of this.terminationListeners) listener();
    });
  }

  private stop(): { drained: Task[]; running: Task[] } {
    const { lifecycle, workload, workers, backend, outcomes, exits } = this.parts;
    lifecycle.state = STOP;
    this.isRescuing = true;
    workload.halt();
    const drained = workload.drain();
    backend.collect();
    backend.interruptBroadcasts?.();
    for (const worker of workers.all()) {
      workers.dismiss(worker, 'shutdown');
      exits.resetTimer(worker);
    }
    // Parents first, or one could fail of a subtask's cancellation before it had been rescued.
    const running = [...workload.published(), ...outcomes.onCallers].sort((one, other) => one.depth - other.depth);
    return { drained, running };
  }

  private giveBack(task: Task, error: Error, unstarted: UnstartedTask[]): void {
    const { backend, outcomes } = this.parts;
    if (task.parent === undefined) {
      const { name, priority, orderKey, threadKey } = task;
      const keys = { ...(orderKey !== undefined && { orderKey }), ...(threadKey !== undefined && { threadKey }) };
      unstarted.push({ name, input: backend.readInput(task), priority, ...keys });
    }
    outcomes.drop(task, 'cancelled', error, true);
  }

  /** False if the task's outcome was already decided. */
  private interrupt(task: Task): boolean {
    const { name, operations, outcomes, hooks, interrupts } = this.parts;
    const error = new CancellationError(`Pool "${name}" was stopped while task "${task.name}" ran`);
    const cancel = (severity: Severity): boolean =>
      task.state !== ENDED && interrupts.interrupt(task, 'cancelled', error, severity);
    // It is signalled only after its rescue, since its input goes once it has stopped.
    const decides = operations.run(() => cancel('leave'));
    const handover = decides && task.state !== ENDED ? hooks.rescue(task, true) : undefined;
    operations.run(() => {
      cancel('force');
      if (!decides) return;
      if (handover === undefined) outcomes.tell(task, error, true, undefined);
      else outcomes.afterHandover(handover, (outcome, safe) => outcomes.tell(task, outcome, safe, undefined));
    });
    return decides;
  }
}
