import { AsyncPoolExecutor, ThreadPoolExecutor } from '@threadwright/core';
import { onTestFinished } from 'vitest';
import { until } from '../support/latch.mjs';

export const tasks = new URL('./tasks.mjs', import.meta.url);

export function stopAfterTest(pool) {
  onTestFinished(() => pool.shutdownGracefully({ timeoutMs: 0 }));
  return pool;
}

function watched(Executor, options) {
  const uncaught = [];
  return Object.assign(stopAfterTest(new Executor({ onUncaughtError: (error) => uncaught.push(error), ...options })), {
    uncaught,
  });
}

export const threadPool = (options = {}) => watched(ThreadPoolExecutor, { tasks, corePoolSize: 2, ...options });
export const asyncPool = (options = {}) => watched(AsyncPoolExecutor, { corePoolSize: 2, ...options });

export const sharedWords = (length = 2) => new Int32Array(new SharedArrayBuffer(4 * length));

export function makeGate() {
  const gate = sharedWords();
  return {
    gate,
    reachedBy: (count) => until(() => Atomics.load(gate, 0) >= count),
    open() {
      Atomics.store(gate, 1, 1);
      Atomics.notify(gate, 1);
    },
  };
}

/** Keeps `count` threads busy until the returned function is called. */
export async function occupy(pool, count) {
  const { gate, reachedBy, open } = makeGate();
  const futures = Array.from({ length: count }, () => pool.submit('wait', { gate }));
  await reachedBy(count);
  return () => {
    open();
    return Promise.all(futures);
  };
}

export const range = (length) => Array.from({ length }, (_, index) => index);

export async function collect(iterable, values = []) {
  for await (const value of iterable) values.push(value);
  return values;
}
