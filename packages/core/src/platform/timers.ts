import timers from 'node:timers';
import { runInThisContext } from 'node:vm';
import { IS_NODE } from './runtime.js';

// Taken once, at loading, so that the fake timers of a user's test or task do not stop the pool or move its clock.
export const { setTimeout, clearTimeout, setImmediate, setInterval, clearInterval } = timers;
// Jest gives each test file a copy of `process`, which may hold fakes from the start. The main context has the real one.
export const { nextTick, hrtime } = runInThisContext('process') as NodeJS.Process;

/** Milliseconds on a clock that every thread and process of a machine shares. */
export function machineTime(): number {
  // On Bun and Deno, `hrtime` counts from the start of each thread.
  if (!IS_NODE) return performance.timeOrigin + performance.now();
  const time = hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}
