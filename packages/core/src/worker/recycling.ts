import type { RecycleLimits } from '../api/thread-factory.js';

/** Tells when a thread has passed one of its factory's limits. */
export class Recycling {
  private tasksLeft: number;
  private readonly aboveHeapBytes: number | undefined;

  constructor({ afterTasks = Infinity, aboveHeapBytes }: RecycleLimits) {
    this.tasksLeft = afterTasks;
    this.aboveHeapBytes = aboveHeapBytes;
  }

  /** Call this as each task begins. True from the last that the thread may take. */
  isLastTask(): boolean {
    return --this.tasksLeft <= 0;
  }

  isHeapTooLarge(): boolean {
    // Loaded only when asked for, to keep it out of every thread's start.
    const { aboveHeapBytes } = this;
    return (
      aboveHeapBytes !== undefined &&
      process.getBuiltinModule('node:v8').getHeapStatistics().used_heap_size > aboveHeapBytes
    );
  }
}
