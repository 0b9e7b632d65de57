import type { Executor, PoolStats } from '@threadwright/core';
import { Observable } from 'rxjs';
import { checkPool, invalid } from './checks.js';
import { poolEvents } from './pool-events.js';

/** Above this, `setInterval` fires every millisecond. */
const MAX_INTERVAL_MS = 2 ** 31 - 1;

/** The pool's stats at subscription, at each interval, and once it has terminated. Does not keep the process alive. */
export function poolStats(pool: Executor, intervalMs = 1000): Observable<PoolStats> {
  checkPool(pool, 'stats');
  if (typeof intervalMs !== 'number' || !(intervalMs >= 1 && intervalMs <= MAX_INTERVAL_MS)) {
    throw invalid('intervalMs', intervalMs, `a number from 1 to ${MAX_INTERVAL_MS}`);
  }
  return new Observable((subscriber) => {
    const sample = (): void => subscriber.next(pool.stats());
    if (pool.state !== 'terminated') sample();
    const timer = setInterval(sample, intervalMs).unref();
    subscriber.add(() => clearInterval(timer));
    return poolEvents(pool, 'terminated').subscribe({
      complete() {
        sample();
        subscriber.complete();
      },
    });
  });
}
