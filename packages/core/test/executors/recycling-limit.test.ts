import { workerThreads } from '@threadwright/core';
import { expect, test } from 'vitest';
import { range, sharedWords, threadPool } from './support.js';

/** Notes each thread that is set up while another has yet to finish its slow teardown. */
const module = new URL(`data:text/javascript,
  import { workerData as counts } from 'node:worker_threads';
  import { setTimeout } from 'node:timers/promises';
  export function setUp() { if (Atomics.add(counts, 0, 1) > 0) Atomics.add(counts, 1, 1); }
  export async function tearDown() { await setTimeout(150); Atomics.sub(counts, 0, 1); }`);

test('the replacement of a recycled thread starts only once that one has gone, if the pool is at its maximum', async () => {
  const counts = sharedWords();
  const threadFactory = workerThreads({ workerData: counts, recycle: { afterTasks: 1 } });
  const pool = threadPool({ corePoolSize: 1, threadFactory, plugins: [{ thread: { module } }] });
  const names = await Promise.all(range(4).map(() => pool.submit('threadName')));
  expect([new Set(names).size, counts[1]]).toEqual([4, 0]);
});
