import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AsyncPoolExecutor, ThreadPoolExecutor } from '@threadwright/core';
import { onTestFinished, vi } from 'vitest';

export const tasks = new URL('./tasks.mjs', import.meta.url);
export const ignore = () => {};
export const until = (condition) => vi.waitUntil(condition, { timeout: 50_000, interval: 5 });

function stopAfterTest(pool) {
  onTestFinished(() => pool.shutdownGracefully({ timeoutMs: 0, forceTimeoutMs: 50_000 }));
  return pool;
}

const defaults = { name: 'render', corePoolSize: 1, interruptGraceMs: 1, onUncaughtError: ignore };
export const openPool = (options = {}) => stopAfterTest(new ThreadPoolExecutor({ tasks, ...defaults, ...options }));
export const openAsyncPool = (options = {}) => stopAfterTest(new AsyncPoolExecutor({ ...defaults, ...options }));

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'threadwright-doctor-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Resolves once the task runs. */
export async function hold(pool, name = 'block') {
  const latch = new Int32Array(new SharedArrayBuffer(8));
  const future = pool.submit(name, latch);
  await until(() => Atomics.load(latch, 0) === 1);
  const open = () => {
    Atomics.store(latch, 1, 1);
    Atomics.notify(latch, 1);
  };
  return { future, open };
}

export async function holdInNativeCall(pool) {
  const file = join(tempFolder(), 'held');
  const future = pool.submit('native', file);
  await until(() => existsSync(file));
  return { future, open: () => rmSync(file) };
}

/** Runs `watcher` for as long as `load` takes, so that no test depends on the machine's speed. */
export async function during(load, watcher) {
  const controller = new AbortController();
  const result = watcher({ durationMs: 600_000, signal: controller.signal });
  await load();
  controller.abort();
  return result;
}

/** Calls `step` before each of the doctor's samples, which ties the load to the samples and not to the clock. */
export function beforeEachSample(pool, step) {
  const stats = pool.stats.bind(pool);
  let samples = 0;
  pool.stats = () => {
    step(samples++);
    return stats();
  };
}
