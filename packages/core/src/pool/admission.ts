import type { TaskOptions } from '../api/task.js';
import { RUNNING } from './lifecycle.js';
import type { Pool } from './pool.js';
import { refuse } from './refusal.js';
import { ENDED, NEW, type Task, WAITING } from './task.js';
import { TaskList } from './task-list.js';
import { applyTaskOptions } from './task-options.js';

/** A long synchronous run of submissions collects results this often, so that the threads do not run dry. */
const COLLECT_EVERY_MASK = 63;

/** Decides where a submission goes, in the JDK's order: a new core thread, the queue, a new thread, the policy. */
export class Admission {
  /** Submissions that wait for room, first come first served. */
  readonly waiting = new TaskList();
  private readonly pool: Pool;
  private admittingWaiters = false;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** Throws only for a task with no `reject`, and then only for bad options or a refusal. */
  submit(task: Task, options: TaskOptions | undefined): void {
    if (this.open(task, options) && !this.offer(task, false)) refuse(task);
  }

  submitWhenReady(task: Task, options: TaskOptions | undefined): void {
    if (!this.open(task, options)) return;
    if (this.waiting.size === 0 && !this.admittingWaiters && this.offer(task, true)) return;
    if (this.pool.lifecycle.state !== RUNNING) {
      refuse(task);
      return;
    }
    this.pool.crew.release(task);
    task.state = WAITING;
    this.waiting.append(task);
  }

  /** Call this after anything that may make room. */
  admitWaiters(): void {
    if (this.admittingWaiters) return;
    this.admittingWaiters = true;
    const { waiting, pool } = this;
    for (let task = waiting.first; task !== undefined; task = waiting.first) {
      if (this.offer(task, true)) continue;
      if (pool.lifecycle.state === RUNNING) {
        pool.crew.release(task);
        break;
      }
      this.stopWaiting(task);
      refuse(task);
    }
    this.admittingWaiters = false;
  }

  stopWaiting(task: Task): void {
    if (task.state !== WAITING) return;
    this.waiting.remove(task);
    task.state = NEW;
  }

  /** False if there is no room. True if the task was taken, or has ended. */
  offer(task: Task, canWait: boolean): boolean {
    const { crew, outcomes } = this.pool;
    if ((task.id & COLLECT_EVERY_MASK) === 0 && this.mayRunDry(task)) crew.collectPolitely();
    // A first look spares a full pool the copying of an input that it would refuse.
    if (!this.hasRoom(task) && !((canWait ? crew.collectPolitely() : crew.collect()) && this.hasRoom(task)))
      return task.state === ENDED;
    try {
      crew.prepare(task);
      // Hooks and getters are user code, which may have cancelled the task by now.
      if (task.state !== ENDED) return this.place(task, false) || task.state === ENDED;
      crew.release(task);
    } catch (error) {
      outcomes.abort(task, 'failed', error, false);
    }
    return true;
  }

  private open(task: Task, options: TaskOptions | undefined): boolean {
    const pool = this.pool;
    if (options !== undefined) {
      try {
        applyTaskOptions(task, options, pool.clock);
      } catch (error) {
        task.state = ENDED;
        if (task.reject === undefined) throw error;
        task.reject(error, false);
        return false;
      }
    }
    if (pool.hooks.watchSubmissions) pool.hooks.submitted(task);
    if (task.extras !== undefined && task.state !== ENDED) {
      pool.deadlines.submitted(task, task.extras);
      pool.signals.watch(task, task.extras);
    }
    return task.state !== ENDED;
  }

  /** Not with transfers too large to publish ahead: beside a result as large, one would set off a garbage collection. */
  private mayRunDry(task: Task): boolean {
    const { workload, roster } = this.pool;
    const published = workload.published.size;
    return workload.size > published && (published > roster.size || task.extras?.transfer === undefined);
  }

  private hasRoom(task: Task): boolean {
    const { lifecycle, workload, roster, settings } = this.pool;
    if (lifecycle.state !== RUNNING) return false;
    return workload.hasRoomInQueue(task.inputBytes) || roster.size < settings.maximumPoolSize;
  }

  private place(task: Task, current: boolean): boolean {
    const { lifecycle, workload, roster, settings, crew } = this.pool;
    if (lifecycle.state !== RUNNING || task.state === ENDED) return false;
    const threads = roster.size;
    if (threads < settings.corePoolSize || threads === 0) return this.startThreadFor(task);
    if (workload.size < threads) {
      this.handOff(task);
      return true;
    }
    const mayGrow = threads < settings.maximumPoolSize;
    if (!(mayGrow && settings.growth === 'eager') && this.enqueue(task)) return true;
    // Threads may have finished unseen. Growing or refusing on old figures would be wrong.
    if (!current && crew.collect()) return this.place(task, true);
    return mayGrow && this.startThreadFor(task);
  }

  private enqueue(task: Task): boolean {
    const workload = this.pool.workload;
    const wasWaiting = task.state === WAITING;
    if (!workload.enqueue(task)) return false;
    if (wasWaiting) this.waiting.remove(task);
    task.extras?.onAdmitted?.();
    this.pool.crew.accept(task);
    workload.feed();
    return true;
  }

  /** As in the JDK, the task that causes a new thread goes ahead of the queue. */
  private startThreadFor(task: Task): true {
    const { workload, roster } = this.pool;
    workload.takeBack();
    roster.add();
    this.handOff(task);
    workload.feed();
    return true;
  }

  private handOff(task: Task): void {
    this.stopWaiting(task);
    task.extras?.onAdmitted?.();
    this.pool.workload.handOff(task);
    this.pool.crew.accept(task);
  }
}
