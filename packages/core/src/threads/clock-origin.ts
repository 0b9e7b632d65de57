import { performance } from 'node:perf_hooks';
import { hrtimeNs } from '../platform/timers.js';

/**
 * What `process.hrtime` read, in milliseconds, when this thread's `performance.now()` was 0. Every thread and process
 * on a machine shares `hrtime`, so with this any of them can read the owner's clock.
 */
export function hrtimeAtClockZero(): number {
  let origin = Infinity;
  // A pause between the two readings only adds, so the least of a few is the truest.
  for (let attempt = 0; attempt < 5; attempt++) {
    const now = performance.now();
    origin = Math.min(origin, Number(hrtimeNs()) / 1e6 - now);
  }
  return origin;
}
