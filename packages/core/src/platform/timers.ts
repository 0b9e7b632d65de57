import timers from 'node:timers';

// Taken once, at loading, so that the fake timers of a user's test do not stop the pool or move its clock.
export const { setTimeout, clearTimeout, setImmediate } = timers;
export const { queueMicrotask } = globalThis;
export const { nextTick } = process;
export const { bigint: hrtimeNs } = process.hrtime;
