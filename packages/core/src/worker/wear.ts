import type { RecycleLimits } from '../api/thread-factory.js';

/** Returns a function to call after each task, which calls `wornOut` once the thread has passed a limit. */
export function watchWear({ afterTasks = Infinity, aboveHeapBytes }: RecycleLimits, wornOut: () => void): () => void {
  // Loaded only when asked for, to keep it out of every thread's start.
  const v8 = aboveHeapBytes === undefined ? undefined : process.getBuiltinModule('node:v8');
  let tasks = 0;
  return () => {
    if (++tasks >= afterTasks || (v8 !== undefined && v8.getHeapStatistics().used_heap_size > aboveHeapBytes!))
      wornOut();
  };
}
