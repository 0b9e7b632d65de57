import type { Comparator, WorkQueue } from '@threadwright/queues';
import type { TaskInfo } from '../api/task.js';
import { STOP } from './lifecycle.js';
import type { Pool } from './pool.js';
import { NEW, PUBLISHED, QUEUED, type Task } from './task.js';
import { TaskList } from './task-list.js';

/**
 * Every accepted task that has not ended, in the order in which they run: first the published ones, then the queue.
 *
 * Threads claim published tasks without asking, so the pool goes by position and not by who has claimed what: in a pool
 * of N threads the first N tasks are active and the rest are queued, published or not. That is what makes admission
 * exact, and the same each time.
 */
export class Workload {
  readonly published = new TaskList();
  readonly queue: WorkQueue<TaskInfo>;
  /** Published tasks and those in the queue, together. */
  size = 0;
  private bytes = 0;
  private publishedBytes = 0;
  private readonly pool: Pool;
  private readonly compare: Comparator<TaskInfo> | undefined;
  private readonly maxLookahead: number;
  /** Shrinks when tasks are taken back and grows as they finish, which keeps taking back at O(1) a task. */
  private lookahead: number;

  constructor(pool: Pool, queue: WorkQueue<TaskInfo>) {
    this.pool = pool;
    this.queue = queue;
    this.compare = typeof queue.order === 'function' ? queue.order : undefined;
    this.maxLookahead = queue.order !== undefined && queue.putBack !== undefined ? pool.crew.lookahead : 0;
    this.lookahead = this.maxLookahead;
  }

  /** The pool's threads. After `shutdownNow` they have all been let go, and only those that still run a task count. */
  get places(): number {
    return this.pool.lifecycle.state >= STOP ? this.size : this.pool.roster.size;
  }

  get queueSize(): number {
    return Math.max(0, this.size - this.places);
  }

  get queuedBytes(): number {
    let bytes = this.bytes;
    if (bytes === 0) return 0;
    let task = this.published.first;
    for (let active = this.places; active > 0 && task !== undefined; active--, task = task.next) {
      bytes -= task.inputBytes;
    }
    return bytes;
  }

  hasRoomInQueue(inputBytes: number): boolean {
    const queueSize = this.size - this.pool.roster.size;
    if (queueSize >= this.queue.capacity) return false;
    const room = this.pool.settings.maxQueuedBytes - inputBytes;
    return this.bytes <= room || queueSize <= 0 || this.queuedBytes <= room;
  }

  /** Call `feed` after this. */
  enqueue(task: Task): boolean {
    if (!this.hasRoomInQueue(task.inputBytes)) return false;
    if (this.compare !== undefined) this.takeBack(task);
    if (!this.queue.offer(task)) return false;
    task.state = QUEUED;
    this.size++;
    this.bytes += task.inputBytes;
    return true;
  }

  /** Publishes a task for which a thread is free or starting. */
  handOff(task: Task): void {
    this.size++;
    this.bytes += task.inputBytes;
    this.publish(task);
  }

  /** Publishes from the queue as far as allowed. Call this after anything that makes room or adds to the queue. */
  feed(): void {
    const { published, pool } = this;
    while (this.size > published.size) {
      const threads = pool.roster.size;
      const ahead = published.size - threads;
      if (ahead >= 0) {
        if (ahead >= this.lookahead || this.publishedBytes >= pool.crew.lookaheadBytes) return;
        // Above the maximum, a thread that finishes must leave instead of claiming more.
        if (threads > pool.settings.maximumPoolSize) return;
      }
      const task = this.poll();
      if (task === undefined) return;
      this.publish(task);
    }
  }

  /** Returns published tasks that count as queued to the queue: all of them, or those that `rival` outranks. */
  takeBack(rival?: Task): void {
    if (this.maxLookahead === 0) return;
    const { published, pool } = this;
    let taken = 0;
    while (published.size > pool.roster.size) {
      const task = published.last!;
      if ((rival !== undefined && this.compare!(rival, task) >= 0) || !pool.crew.withdraw(task)) break;
      this.unpublish(task);
      task.state = QUEUED;
      this.queue.putBack!(task);
      taken++;
    }
    if (taken > 0) this.lookahead = Math.max(0, published.size - pool.roster.size + (taken >> 1));
  }

  /** Takes out a task that is in the queue, or that the crew no longer holds. */
  remove(task: Task): void {
    if (task.state === PUBLISHED) {
      this.unpublish(task);
      if (this.lookahead < this.maxLookahead) this.lookahead++;
    } else {
      try {
        this.queue.remove(task);
      } catch (error) {
        // The task may still be in there, but `poll` passes over it.
        this.pool.reportError(error, { hook: 'queue.remove' });
      }
    }
    this.subtract(task);
  }

  /** Takes out the queued task that the queue would give up first. */
  evict(): Task | undefined {
    if (this.queue.evict === undefined || this.size === this.published.size) this.takeBack();
    if (this.size === this.published.size) return undefined;
    const task = (this.queue.evict === undefined ? this.poll() : this.queue.evict()) as Task | undefined;
    if (task !== undefined) this.subtract(task);
    return task;
  }

  /** Takes out every task that no thread has claimed, in queue order. */
  drain(): Task[] {
    const tasks: Task[] = [];
    // From the back, so that no thread can claim a later task once an earlier one is taken.
    for (const task of this.published.toArray().reverse()) {
      if (!this.pool.crew.withdraw(task)) continue;
      this.remove(task);
      tasks.push(task);
    }
    tasks.reverse();
    while (this.size > this.published.size) {
      const task = this.poll();
      if (task === undefined) break;
      this.subtract(task);
      tasks.push(task);
    }
    return tasks;
  }

  private poll(): Task | undefined {
    try {
      let task = this.queue.poll() as Task | undefined;
      while (task !== undefined && task.state !== QUEUED) task = this.queue.poll() as Task | undefined;
      return task;
    } catch (error) {
      this.pool.reportError(error, { hook: 'queue.poll' });
      return undefined;
    }
  }

  private publish(task: Task): void {
    task.state = PUBLISHED;
    this.published.append(task);
    this.publishedBytes += task.inputBytes;
    if (task.extras !== undefined) this.pool.deadlines.published(task.extras);
    this.pool.crew.publish(task);
  }

  private unpublish(task: Task): void {
    this.published.remove(task);
    this.publishedBytes -= task.inputBytes;
    if (task.extras !== undefined) this.pool.deadlines.unpublished(task.extras);
  }

  private subtract(task: Task): void {
    task.state = NEW;
    this.size--;
    this.bytes -= task.inputBytes;
  }
}
