import type { PoolStats } from '@threadwright/core';

/** Whether the queued tasks wait for their `orderKey` or `threadKey`: any other task would have had a thread by now. */
export function waitsForKeys(stats: PoolStats): boolean {
  const threads = Math.max(stats.poolSize, stats.growth === 'eager' ? stats.maximumPoolSize : stats.corePoolSize);
  return !stats.paused && stats.queueSize > 0 && stats.activeCount < threads * stats.tasksPerThread;
}
