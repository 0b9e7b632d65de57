import timers from 'node:timers';
import { vi } from 'vitest';

const { setImmediate } = timers;

/** A real turn of the event loop, whatever the fake clock does. */
export const turn = () => new Promise((resolve) => setImmediate(resolve));

/** Fakes what a scheduler uses. Pools keep the real clock. */
export function useFakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate', 'performance', 'Date'] });
}

/** Moves the fake clock, and lets whatever is then due reach the pool. */
export async function advance(ms) {
  await vi.advanceTimersByTimeAsync(ms);
  await turn();
  await vi.advanceTimersByTimeAsync(0);
}

export async function until(condition) {
  while (!condition()) await turn();
}
