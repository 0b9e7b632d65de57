import { slotOfKey } from '@threadwright/core';
import { sizesOf } from './executor.js';
import type { FilledOptions } from './options.js';
import { ArrayTaskQueue } from './queues.js';
import type { Task } from './task.js';
import type { Threads } from './threads.js';
import type { WorkerView } from './workers.js';

export interface BalancerHost {
  readonly threads: Threads;
  submit(task: Task, threadKey: number): void;
  fail(task: Task, error: unknown): void;
}

const NO_SLOT = 0;

/**
 * Keeps the waiting tasks, and chooses a thread for each, where the executor's threads cannot be left to take them: with
 * a `taskQueue`, a `loadBalancer`, or threads that run several tasks, which an abortable task must not share.
 */
export class Balancer {
  readonly #options: FilledOptions;
  readonly #host: BalancerHost;
  readonly #slotCount: number;
  /** Tasks that have had their turn and found no thread. They go before those in `taskQueue`. */
  readonly #passed = new ArrayTaskQueue();
  /** By slot: `PiscinaWorker.currentUsage`, and a `threadKey` that leads there. */
  readonly #usage: number[] = [];
  readonly #keys: number[] = [];
  #nextKey = 0;

  constructor(options: FilledOptions, host: BalancerHost) {
    this.#options = options;
    this.#host = host;
    this.#slotCount = sizesOf(options).maximumPoolSize;
  }

  get size(): number {
    return this.#passed.size + this.#options.taskQueue.size;
  }

  usageOf(slot: number): number {
    return this.#usage[slot] ?? 0;
  }

  /** False if the task would have to wait, and the queue is full. */
  offer(task: Task): boolean {
    const { taskQueue, maxQueue } = this.#options;
    const isFirst = taskQueue.size === 0;
    if (isFirst && this.#place(task, false)) return true;
    if (this.size >= maxQueue) return false;
    (isFirst && task.isAbortable && this.#options.concurrentTasksPerWorker > 1 ? this.#passed : taskQueue).push(task);
    return true;
  }

  /** Takes out a task that is waiting. */
  remove(task: Task): void {
    const { size } = this.#passed;
    this.#passed.remove(task);
    if (this.#passed.size === size) this.#options.taskQueue.remove(task);
  }

  /** Takes out every task that is waiting. */
  drain(): Task[] {
    const tasks: Task[] = [];
    for (let task = this.#shift(); task !== null; task = this.#shift()) tasks.push(task);
    return tasks;
  }

  /** Call this once for each task that was given a slot, when it has really stopped. */
  release({ slot, isAbortable }: Task): void {
    this.#usage[slot] = isAbortable ? 0 : Math.max(0, this.usageOf(slot) - 1);
    this.advance();
  }

  /** Gives waiting tasks to threads. Call this whenever one may have room. */
  advance(): void {
    const { loadBalancer, stricterFIFO, taskQueue } = this.#options;
    // A custom queue may lose a task's place if it is taken out and put back, so that is done only to ask the user.
    while (this.size > 0 && (loadBalancer !== undefined || this.#leastBusy(false) !== NO_SLOT)) {
      const task = this.#shift();
      if (task === null) return;
      // A custom queue may have failed to remove a task that was aborted.
      if (task.isSettled || this.#place(task, true)) continue;
      if (stricterFIFO || task.isAbortable) this.#passed.unshift(task);
      else taskQueue.push(task);
      return;
    }
  }

  #shift(): Task | null {
    const { taskQueue } = this.#options;
    return (this.#passed.shift() ?? (taskQueue.size > 0 ? taskQueue.shift() : null) ?? null) as Task | null;
  }

  /** False if no thread is to have the task yet. */
  #place(task: Task, hasWaited: boolean): boolean {
    let slot: number;
    try {
      slot = this.#options.loadBalancer === undefined ? this.#leastBusy(task.isAbortable) : this.#ask(task);
    } catch (error) {
      this.#host.fail(task, error);
      return true;
    }
    if (slot === NO_SLOT) return false;
    task.slot = slot;
    this.#usage[slot] = task.isAbortable ? Infinity : this.usageOf(slot) + 1;
    // Plugins of the executor read the submitter's async context.
    if (hasWaited) task.runInAsyncScope(this.#host.submit, this.#host, task, this.#keyOf(slot));
    else this.#host.submit(task, this.#keyOf(slot));
    return true;
  }

  /** The thread with the fewest tasks that has room or, failing that, a slot in which the executor will start one. */
  #leastBusy(needsWholeThread: boolean): number {
    const { bySlot } = this.#host.threads;
    let best = NO_SLOT;
    let least = needsWholeThread ? 1 : this.#options.concurrentTasksPerWorker;
    for (const slot of bySlot.keys()) {
      if (this.usageOf(slot) >= least) continue;
      best = slot;
      least = this.usageOf(slot);
    }
    for (let slot = 1; best === NO_SLOT && bySlot.size < this.#slotCount && slot <= this.#slotCount; slot++)
      if (this.usageOf(slot) === 0) best = slot;
    return best;
  }

  #ask(task: Task): number {
    const { threads } = this.#host;
    do {
      const views = [...threads.bySlot.values()];
      const chosen = views.length === 0 ? null : (this.#options.loadBalancer!(task, [...views]) as WorkerView | null);
      if (chosen !== null && views.includes(chosen)) return chosen.slot;
    } while (threads.grow());
    // With no thread to choose, as after a failed start, the executor has the task, and fails it if none will start.
    return threads.bySlot.size === 0 ? this.#leastBusy(true) : NO_SLOT;
  }

  #keyOf(slot: number): number {
    for (; this.#keys[slot] === undefined; this.#nextKey++)
      this.#keys[slotOfKey(this.#nextKey, this.#slotCount)] ??= this.#nextKey;
    return this.#keys[slot];
  }
}
