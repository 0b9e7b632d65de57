import { performance } from 'node:perf_hooks';

/** `Date.now()` drops up to a millisecond, and `timeOrigin` is itself a fraction of one out. */
const TOLERANCE_MS = 2;

let origin = performance.timeOrigin;

/**
 * What the wall clock read when `performance.now()` was 0. `now` is a reading of the latter, just taken.
 *
 * The SDK works this out for each span from `Date.now()`, so spans that are less than a millisecond apart can show in
 * the wrong order. This origin moves only once the wall clock has been set, or the machine has slept.
 */
export function wallClockOrigin(now: number): number {
  const wall = Date.now();
  const ahead = origin + now - wall;
  // A pause since `now` looks like a clock that has been set forward, so that takes a later reading to prove.
  if (ahead > TOLERANCE_MS || (ahead < -TOLERANCE_MS && origin + performance.now() - wall < -TOLERANCE_MS))
    origin = wall - performance.now();
  return origin;
}
