import { performance } from 'node:perf_hooks';
import type { ThreadStatus } from '@threadwright/core';

/** How long every thread has gone without starting a task, while it has one unfinished. 0 if any thread has none. */
export function standstillMs(threads: readonly ThreadStatus[]): number {
  const now = performance.now();
  if (threads.length === 0) return 0;
  return threads.reduce((least, { tasks }) => Math.min(least, now - (tasks.at(-1)?.startedAt ?? now)), Infinity);
}
