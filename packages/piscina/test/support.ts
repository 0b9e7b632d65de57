import { fileURLToPath } from 'node:url';
import { Piscina } from '@threadwright/piscina';
import { onTestFinished } from 'vitest';

export const filename = fileURLToPath(new URL('./worker.mjs', import.meta.url));

/** A pool of one thread, unless the options say otherwise, that ends with the test. */
export function newPool(options = {}) {
  const pool = new Piscina({ filename, name: 'echo', maxThreads: 1, ...options });
  onTestFinished(() => pool.destroy());
  return pool;
}

export function makeGate() {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  return { gate, open: () => Atomics.store(gate, 0, 1) };
}
