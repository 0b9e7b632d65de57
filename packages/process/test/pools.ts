import { ThreadPoolExecutor } from '@threadwright/core';
import { childProcesses } from '@threadwright/process';
import { onTestFinished } from 'vitest';

export const TASKS = new URL('./tasks.mjs', import.meta.url);

/** A pool of one child process, which ends with the test. */
export function startPool(factoryOptions = {}, options = {}) {
  const threadFactory = childProcesses(factoryOptions);
  const pool = new ThreadPoolExecutor({ tasks: TASKS, corePoolSize: 1, threadFactory, ...options });
  onTestFinished(() => pool.close());
  return pool;
}
