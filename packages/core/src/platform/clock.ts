import { AsyncResource } from 'node:async_hooks';
// Imported, since fake timers replace the global one.
import { performance } from 'node:perf_hooks';
import type { Clock, Timer } from '../pool/crew.js';
import { clearTimeout, setTimeout } from './timers.js';

/** Node fires a longer timeout at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** For what outlives the request that happened to start it, and must not keep that request's async context. */
export const neutralScope = new AsyncResource('Threadwright');

/** Never fires early, which Node's timers can: they count from the event loop's cached, rounded time. */
class SystemTimer implements Timer {
  private handle: NodeJS.Timeout;

  constructor(callback: () => void, delayMs: number, keepsProcessAlive: boolean) {
    const dueAt = performance.now() + delayMs;
    const arm = (remainingMs: number): NodeJS.Timeout => {
      const handle = setTimeout(fire, Math.min(Math.max(1, Math.ceil(remainingMs)), LONGEST_TIMEOUT_MS));
      return keepsProcessAlive ? handle : handle.unref();
    };
    const fire = (): void => {
      const remainingMs = dueAt - performance.now();
      if (remainingMs > 0) this.handle = arm(remainingMs);
      else callback();
    };
    this.handle = arm(delayMs);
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
      : neutralScope.runInAsyncScope(() => new SystemTimer(callback, delayMs, false)),
};
