import { timeSlice } from '../platform/clock.js';
import { ensureStack } from '../platform/stack.js';
import type { Backend } from './backend.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import { type Lifecycle, RUNNING } from './run-state.js';
import type { Settings } from './settings.js';
import { NEW, type Task } from './task.js';
import type { Workers } from './workers.js';
import type { Workload } from './workload.js';

/** A long synchronous run of submissions collects results this often, so that the threads do not run dry. */
const COLLECT_EVERY_MASK = 63;

interface Parts {
  readonly lifecycle: Readonly<Lifecycle>;
  readonly settings: Settings;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'prepare' | 'accept' | 'release' | 'collect' | 'hasEvents' | 'dispatch'>;
  readonly workers: Workers;
  readonly workload: Workload;
  readonly outcomes: Outcomes;
}

/** Decides where a task goes, in the JDK's order: a new core thread, a free place, the queue, a new thread. */
export class Placement {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /**
   * False if there is no room. True if the task was taken, or has ended. Called outside an operation. A task that
   * `canWait` is not worth collecting for if that would keep a chain of promises from ever letting the event loop turn.
   */
  offer(task: Task, canWait: boolean): boolean {
    if (this.append(task)) return true;
    // A first look spares a full pool the copying of an input that it would refuse.
    if (!this.hasRoom(task) && !(this.collect(canWait) && this.hasRoom(task))) return task.state !== NEW;
    if (!this.prepare(task) || this.parts.operations.change(this.placeWithoutGrowing, task)) return true;
    // Threads may have finished unseen. Growing or refusing on old figures would be wrong.
    this.collect(false);
    // A hook that follows the operation may end the task.
    return this.parts.operations.run(() => this.place(task, true)) || task.state !== NEW;
  }

  /**
   * `offer` for a task with no options, where `place` would have nothing to decide. False if it would have. The
   * benchmark's `tiny` row pays for this path.
   */
  append(task: Task): boolean {
    if ((task.id & COLLECT_EVERY_MASK) === 0) this.collectIfRunningDry(task);
    const { lifecycle, settings, workers, workload, operations, backend } = this.parts;
    // The input is copied only for a task that is likely to be taken. Its getters may then change the pool.
    if (task.extras !== undefined || lifecycle.state !== RUNNING || !workload.hasRoomInDefaultQueue) return false;
    if (!this.prepare(task)) return true;
    if (lifecycle.state !== RUNNING || workers.size !== settings.maximumPoolSize || !workload.canAppend(task))
      return false;
    operations.changeAlone(this.addLast, task);
    backend.dispatch();
    return true;
  }

  hasRoom(task: Task): boolean {
    const { lifecycle, workload, workers, settings } = this.parts;
    if (lifecycle.state !== RUNNING) return false;
    if (workload.hasRoomInQueue(task) || workload.hasPlaceFor(task)) return true;
    return workers.size < settings.maximumPoolSize && workload.wouldUseNewThread(task);
  }

  /** Copies the input. False if the task has ended: the copy failed, or a getter or a hook cancelled it. */
  prepare(task: Task): boolean {
    try {
      if (task.state === NEW) this.parts.backend.prepare(task);
    } catch (error) {
      this.fail(task, error);
    }
    if (task.state === NEW) return true;
    this.parts.backend.release(task);
    return false;
  }

  /** Inside an operation. The answer is as for `offer`. */
  place(task: Task, mayGrow: boolean): boolean {
    const { lifecycle, workload, workers, settings } = this.parts;
    if (task.state !== NEW) return true;
    if (lifecycle.state !== RUNNING) return false;
    const threads = workers.size;
    const canGrow = threads < settings.maximumPoolSize && workload.wouldUseNewThread(task);
    if (canGrow && (threads < settings.corePoolSize || threads === 0)) return this.startThreadFor(task);
    const growsFirst = canGrow && settings.growth === 'eager' && workload.runnableCount >= threads;
    if (!growsFirst) {
      if (workload.hasPlaceFor(task)) return this.accept(task, true);
      if (workload.hasRoomInQueue(task) && this.accept(task, false)) return true;
    }
    return canGrow && mayGrow && this.startThreadFor(task);
  }

  /** Inside an operation. False if the queue declines the task. If the queue throws, the task fails. */
  accept(task: Task, goesFirst: boolean): boolean {
    const { workload, backend, outcomes } = this.parts;
    try {
      if (!workload.add(task, goesFirst)) return false;
    } catch (error) {
      ensureStack();
      outcomes.drop(task, 'failed', error, false);
      return true;
    }
    if (task.extras !== undefined) {
      task.extras.onAdmitted?.();
      // Objects that go straight to a thread are moved once, and not first into the pool's keeping.
      if (task.extras.transfer !== undefined) workload.feed();
    }
    backend.accept(task);
    return true;
  }

  private readonly addLast = (task: Task): void => {
    const { workload, backend, workers, settings } = this.parts;
    workload.common.addLast(task);
    backend.accept(task);
    workload.common.feed(workers.size * settings.tasksPerThread + workload.resumedCount, true);
  };

  private fail(task: Task, error: unknown): void {
    const { operations, outcomes } = this.parts;
    operations.run(() => task.state === NEW && outcomes.drop(task, 'failed', error, false));
  }

  private readonly placeWithoutGrowing = (task: Task): boolean => this.place(task, false);

  /** As in the JDK, the task that causes a new thread goes ahead of the queue. */
  private startThreadFor(task: Task): boolean {
    ensureStack();
    this.parts.workload.takeBack();
    this.parts.workers.add();
    return this.accept(task, true);
  }

  /** False if there was nothing to collect, or if it `mayPass` and the event loop is due a turn. */
  private collect(mayPass: boolean): boolean {
    const { backend, operations } = this.parts;
    if (operations.isNotifying && mayPass) return false;
    if (!backend.hasEvents() || (mayPass && timeSlice.isOverInPromiseChain())) return false;
    operations.run(() => backend.collect());
    return true;
  }

  /** Not with transfers too large to publish ahead: beside a result as large, one would set off a garbage collection. */
  private collectIfRunningDry(task: Task): void {
    const { workload, workers } = this.parts;
    const published = workload.common.publishedCount;
    if (workload.size > published && (published > workers.size || task.extras?.transfer === undefined))
      this.collect(true);
  }
}
