export { ArrayQueue } from './array-queue.js';
export { LinkedQueue } from './linked-queue.js';
export type { PriorityQueueOptions } from './priority-options.js';
export { PriorityQueue } from './priority-queue.js';
export { SynchronousQueue } from './synchronous-queue.js';
export type { Comparator, WorkQueue } from './work-queue.js';
