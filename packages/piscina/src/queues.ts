import { ArrayQueue } from '@threadwright/queues';

export const queueOptionsSymbol: unique symbol = Symbol.for('Piscina.queueOptions');

export interface QueuedTask {
  /** What the task's input has under the same symbol. */
  readonly [queueOptionsSymbol]: object | null;
}

export interface PiscinaTask extends QueuedTask {
  taskId: number;
  filename: string;
  name: string;
  /** When it was submitted, by `performance.now()`. */
  created: number;
  isAbortable: boolean;
}

export interface TaskQueue {
  readonly size: number;
  shift(): QueuedTask | null;
  remove(task: QueuedTask): void;
  push(task: QueuedTask): void;
  unshift?(task: QueuedTask): void;
}

/** First in, first out. */
export class ArrayTaskQueue implements TaskQueue {
  readonly #tasks = new ArrayQueue<QueuedTask>(Infinity);

  get size(): number {
    return this.#tasks.size;
  }

  shift(): QueuedTask | null {
    return this.#tasks.poll() ?? null;
  }

  remove(task: QueuedTask): void {
    this.#tasks.remove(task);
  }

  push(task: QueuedTask): void {
    this.#tasks.offer(task);
  }

  unshift(task: QueuedTask): void {
    this.#tasks.putBack(task);
  }
}

/** The same queue, under the name of piscina's faster one. */
export class FixedQueue extends ArrayTaskQueue {
  isEmpty(): boolean {
    return this.size === 0;
  }
}
