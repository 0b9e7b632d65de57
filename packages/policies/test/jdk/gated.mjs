import { getEnvironmentData, isMainThread } from 'node:worker_threads';

export const WAITING = 0;
export const RUNNING = 1;
export const RELEASED = 2;
export const ENDED = 3;
export const RAN_ON_CALLER = 4;

/** Runs until its gate is released or it is interrupted. On its caller it returns at once. */
export function gated({ id, gatesKey }, context) {
  const gates = getEnvironmentData(gatesKey);
  if (context.threadName === 'caller') {
    Atomics.store(gates, id, RAN_ON_CALLER);
    return id;
  }
  if (isMainThread) throw new Error('A gated task would block the main thread');
  if (Atomics.exchange(gates, id, RUNNING) !== WAITING) throw new Error(`Task ${id} ran twice`);
  while (Atomics.load(gates, id) === RUNNING && !context.signal.aborted) Atomics.wait(gates, id, RUNNING, 5);
  Atomics.store(gates, id, ENDED);
  return id;
}
