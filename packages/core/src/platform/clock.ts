// Imported, since fake timers replace the global one.
import { performance } from 'node:perf_hooks';
import { inNeutralContext } from './async-context.js';
import { NativeDate } from './built-ins.js';
import { TimeSlice } from './event-loop.js';
import { IS_NODE } from './runtime.js';
import { ensureStack } from './stack.js';
import { clearTimeout, machineTime, setTimeout } from './timers.js';

export interface Timer {
  cancel(): void;
}

export interface Clock {
  now(): number;
  /** `delayMs` may be any size, `Infinity` included. */
  setTimer(callback: () => void, delayMs: number, keepsProcessAlive: boolean): Timer;
}

/** Node fires a longer timeout at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Never fires early, which Node's timers can: they count from the event loop's cached, rounded time. */
class SystemTimer implements Timer {
  private handle: NodeJS.Timeout;

  constructor(callback: () => void, delayMs: number, keepsProcessAlive: boolean) {
    // An overflow inside Node's `setTimeout` can leave a timer that nobody can cancel.
    ensureStack();
    const dueAt = performance.now() + delayMs;
    const arm = (remainingMs: number, keeps: boolean): NodeJS.Timeout => {
      const handle = setTimeout(fire, Math.min(Math.max(1, Math.ceil(remainingMs)), LONGEST_TIMEOUT_MS));
      return keeps ? handle : handle.unref();
    };
    const fire = (): void => {
      const remainingMs = dueAt - performance.now();
      if (remainingMs > 0) this.handle = arm(remainingMs, this.handle.hasRef());
      else callback();
    };
    this.handle = arm(delayMs, keepsProcessAlive);
  }

  cancel(): void {
    clearTimeout(this.handle);
  }
}

export const systemClock: Clock = {
  now: () => performance.now(),
  setTimer: (callback, delayMs, keepsProcessAlive) =>
    keepsProcessAlive
      ? new SystemTimer(callback, delayMs, true)
      : inNeutralContext(() => new SystemTimer(callback, delayMs, false)),
};

/** Shared by all that runs on the owner's event loop. */
export const timeSlice = new TimeSlice(systemClock.now);

/** What `machineTime` read when the system clock was 0. With it, any thread or process can read the owner's clock. */
export function clockOrigin(): number {
  if (!IS_NODE) {
    // There a new thread counts from the wall clock, which may have been set, or have run on through a suspension.
    const byWallClock = NativeDate.now() - performance.now();
    return Math.abs(byWallClock - performance.timeOrigin) < 2 ? performance.timeOrigin : byWallClock;
  }
  let origin = Infinity;
  // A pause between the two readings only adds, so the least of a few is the truest.
  for (let attempt = 0; attempt < 5; attempt++) {
    const now = performance.now();
    origin = Math.min(origin, machineTime() - now);
  }
  return origin;
}
