import { once } from 'node:events';
import { blockUntil, isOpen, note, open, opened } from './latch.mjs';

export const echo = (value) => value;

export const threadName = (_, context) => context.threadName;

export function record({ journal, line }) {
  note(journal, line);
  return line;
}

/** Waits for `release`, deaf to interrupts. */
export async function hold({ started, release }, context) {
  open(started);
  await opened(release);
  return context.threadName;
}

/** Like `hold`, but its event loop stands still too. */
export function block({ started, release }, context) {
  open(started);
  blockUntil(() => isOpen(release));
  return context.threadName;
}

export function spin({ started }) {
  open(started);
  for (;;);
}

export async function awaitSignal({ started, seen }, { signal }) {
  const aborted = signal.aborted || once(signal, 'abort');
  open(started);
  await aborted;
  note(seen, signal.reason.name);
  throw signal.reason;
}

export function pollInterrupt({ started, seen }, { throwIfInterrupted }) {
  open(started);
  try {
    for (;;) throwIfInterrupted();
  } catch (error) {
    note(seen, error.name);
    throw error;
  }
}

export function fail(message) {
  throw new Error(message);
}

export function exit(code) {
  process.exit(code);
}
