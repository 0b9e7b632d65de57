import type { Executor } from '@threadwright/core';
import { poolEvents, poolStats } from '@threadwright/rxjs';
import { buffer, filter, map, type Observable, pairwise, share, timestamp, zip } from 'rxjs';
import type { Sample } from './messages.js';

/** Rates and latencies for each interval. */
export function samples(pool: Executor, intervalMs: number): Observable<Sample> {
  const intervals = poolStats(pool, intervalMs).pipe(timestamp(), pairwise(), share());
  const latencies = poolEvents(pool, 'ended').pipe(
    filter(({ status }) => status === 'fulfilled'),
    map(({ submittedAt, endedAt }) => endedAt - submittedAt!),
    buffer(intervals),
  );
  return zip(intervals, latencies).pipe(
    map(([[before, now], times]) => {
      const perSecond = (count: number) => (count * 1000) / Math.max(1, now.timestamp - before.timestamp);
      times.sort((a, b) => a - b);
      const percentile = (share: number) => times[Math.ceil(times.length * share) - 1] ?? null;
      return {
        time: now.timestamp,
        queued: now.value.queueSize,
        succeeded: perSecond(times.length),
        failed: perSecond(now.value.failedTaskCount - before.value.failedTaskCount),
        refused: perSecond(now.value.rejectedCount - before.value.rejectedCount),
        medianMs: percentile(0.5),
        p99Ms: percentile(0.99),
      };
    }),
  );
}
