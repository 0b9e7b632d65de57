import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

// `latch[0]` is set once the task runs, and `latch[1]` tells it to end.

function innerLoop(latch) {
  while (Atomics.load(latch, 1) === 0) Atomics.store(latch, 0, 1);
}

export function spin(latch) {
  innerLoop(latch);
  return 'released';
}

export function spinOnDebugger(latch) {
  while (Atomics.load(latch, 1) === 0) {
    Atomics.store(latch, 0, 1);
    // biome-ignore lint/suspicious/noDebugger: it is what is tested
    debugger;
  }
}

const kept = [];

export function keepHeapAt(megabytes) {
  while (kept.length < megabytes) kept.push(new Array(2 ** 20 / 8).fill(0.5));
}

export function backtrack(latch) {
  Atomics.store(latch, 0, 1);
  return /^(a+)+$/.test(`${'a'.repeat(64)}b`);
}

export function block(latch) {
  Atomics.store(latch, 0, 1);
  Atomics.wait(latch, 1, 0);
}

/** Writes the file, and stays in a native call until it is removed. */
export function native(file) {
  const script = `const fs = require('fs'), file = process.argv[1];
    fs.writeFileSync(file, '');
    setInterval(() => fs.existsSync(file) || process.exit(), 10);`;
  execFileSync(process.execPath, ['--input-type=commonjs', '-e', script, file]);
  return 'returned';
}

export const awaitInterrupt = (_input, { signal }) =>
  new Promise((resolve) => signal.addEventListener('abort', resolve));
export const echo = (value) => value;
export const nap = (ms) => sleep(ms);

export const blockFor = (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export function compute(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

export function fail() {
  throw new RangeError('out of paper');
}

export function crash() {
  process.exit(3);
}

export const fork = ([name, inputs], context) => Promise.all(inputs.map((input) => context.submit(name, input)));
