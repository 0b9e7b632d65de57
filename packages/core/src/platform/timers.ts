import timers from 'node:timers';

// Taken once, at loading, so that the fake timers of a user's test or task do not stop the pool or move its clock.
export const { setTimeout, clearTimeout, setImmediate, setInterval, clearInterval } = timers;
export const { nextTick, hrtime } = process;

/** Milliseconds on a clock that every thread and process of a machine shares. */
export function machineTime(): number {
  const time = hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}
