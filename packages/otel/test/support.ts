import { ThreadPoolExecutor } from '@threadwright/core';
import { expect, onTestFinished, vi } from 'vitest';

export function openPool(options) {
  const errors = [];
  const pool = new ThreadPoolExecutor({
    tasks: new URL('./tasks.mjs', import.meta.url),
    name: 'render',
    corePoolSize: 1,
    onUncaughtError: (error) => void errors.push(error),
    ...options,
  });
  onTestFinished(async () => {
    await pool.shutdownGracefully({ timeoutMs: 0 });
    expect(errors).toEqual([]);
  });
  return pool;
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 50_000, interval: 5 });

/** Resolves once a task holds a thread. */
export async function holdThread(pool) {
  const latch = new Int32Array(new SharedArrayBuffer(8));
  const future = pool.submit('hold', latch);
  await until(() => Atomics.load(latch, 0) === 1);
  const open = () => {
    Atomics.store(latch, 1, 1);
    Atomics.notify(latch, 1);
  };
  return { future, open };
}
