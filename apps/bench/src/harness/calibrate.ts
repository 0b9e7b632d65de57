import { digest } from '../tasks/tasks.js';

/**
 * Finds how many bytes SHA-256 digests in the given time. The work is a native call because a JavaScript loop's speed
 * depends on what the compiler made of it in that process.
 */
export function bytesHashedIn(micros: number): number {
  let bytes = 100_000;
  // A call has a fixed cost too, so one proportion is not enough.
  for (let step = 0; step < 4; step++) bytes = Math.round((bytes * micros) / fastestMicros(bytes));
  return bytes;
}

/** Noise only ever adds time, so the fastest call is the true cost. */
function fastestMicros(bytes: number): number {
  let fastestMs = Infinity;
  for (const end = performance.now() + 50; performance.now() < end; ) {
    const start = performance.now();
    digest({ bytes, id: 0 });
    fastestMs = Math.min(fastestMs, performance.now() - start);
  }
  return fastestMs * 1000;
}
