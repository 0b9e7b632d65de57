import { setEnvironmentData } from 'node:worker_threads';
import { ThreadPoolExecutor } from '@threadwright/core';
import { lastValueFrom, toArray } from 'rxjs';
import { onTestFinished } from 'vitest';
import { OPEN } from './fixtures/flags.mjs';

/** A pool on real threads that is stopped with the test, and the flags that its tasks share with the test. */
export function setUp(options = {}) {
  const flags = new Int32Array(new SharedArrayBuffer(12));
  setEnvironmentData('flags', flags);
  const tasks = new URL('./fixtures/tasks.mjs', import.meta.url);
  const pool = new ThreadPoolExecutor({ tasks, name: 'rx', corePoolSize: 2, ...options });
  onTestFinished(async () => {
    pool.shutdownNow();
    await pool.close();
  });
  return { pool, raised: (flag) => Atomics.waitAsync(flags, flag, 0).value, open: () => Atomics.store(flags, OPEN, 1) };
}

export const collect = (observable) => lastValueFrom(observable.pipe(toArray()));
