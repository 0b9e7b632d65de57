export type { Comparator, WorkQueue } from './work-queue.js';
