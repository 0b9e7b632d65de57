import { performance } from 'node:perf_hooks';
import type { Executor } from '@threadwright/core';

/** How long every thread has been held by work that it has not finished. 0 if any thread is free. */
export function standstillMs(pool: Executor): number {
  const threads = pool.threads();
  const now = performance.now();
  if (threads.length === 0) return 0;
  return threads.reduce((least, { startedAt = now }) => Math.min(least, now - startedAt), Infinity);
}
