import type { RecycleLimits } from '../api/thread-factory.js';
import { usedHeapBytes } from '../platform/thread-process.js';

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
    return this.aboveHeapBytes !== undefined && usedHeapBytes() > this.aboveHeapBytes;
  }
}
