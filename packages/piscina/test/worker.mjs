import { getPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, threadId } from 'node:worker_threads';
import { move } from '../dist/index.js';

export default (...args) => args;
export const echo = (value) => value;
export const identify = () => threadId;
export const priority = () => getPriority();
export const giveBack = async (bytes) => move(bytes);
export const exit = (code) => process.exit(code);
export const exitLater = () => void setImmediate(() => process.exit(0));

export function fail() {
  throw Object.assign(new RangeError('no'), { code: 'E_NO' });
}

/** Says that it has begun, and lets other tasks run until the gate's first word is set. */
export async function hold(gate) {
  parentPort.postMessage(threadId);
  while (Atomics.load(gate, 0) === 0) await sleep(1);
  return threadId;
}
