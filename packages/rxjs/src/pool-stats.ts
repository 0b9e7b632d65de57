import { checkOption, type Executor, type OptionRule, type PoolStats } from '@threadwright/core';
import { Observable } from 'rxjs';
import { checkPool } from './checks.js';
import { poolEvents } from './pool-events.js';

/** Above this, `setInterval` fires every millisecond. */
const MAX_INTERVAL_MS = 2 ** 31 - 1;
const INTERVAL: OptionRule = [
  `a number from 1 to ${MAX_INTERVAL_MS}`,
  (ms) => typeof ms === 'number' && ms >= 1 && ms <= MAX_INTERVAL_MS,
];

/** The pool's stats at subscription, at each interval, and once it has terminated. Does not keep the process alive. */
export function poolStats(pool: Executor, intervalMs = 1000): Observable<PoolStats> {
  checkPool(pool, 'stats');
  checkOption('intervalMs', intervalMs, INTERVAL);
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
