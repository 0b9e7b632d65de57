// A latch is a path, and is open once the file exists. It needs neither shared memory nor a turning event loop, so
// it works between threads and processes, and inside a synchronous loop.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export function open(latch) {
  if (latch !== undefined) appendFileSync(latch, '');
}

export const isOpen = existsSync;

/** Polls, for events that nothing announces. */
export async function until(condition) {
  while (!condition()) await sleep(2);
}

export function opened(latch) {
  return until(() => isOpen(latch));
}

/** Stops the calling thread, event loop and all. */
export function blockFor(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

export function blockUntil(condition) {
  while (!condition()) blockFor(2);
}

/** Adds a line to a journal, which is also a latch. It survives its writer's death. */
export function note(journal, line) {
  appendFileSync(journal, `${line}\n`);
}

export function notes(journal) {
  return isOpen(journal) ? readFileSync(journal, 'utf8').split('\n').slice(0, -1) : [];
}
