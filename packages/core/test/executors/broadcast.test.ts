import { workerThreads } from '@threadwright/core';
import { expect, test } from 'vitest';
import { blockUntil } from '../support/latch.mjs';
import { makeGate, occupy, range, threadPool } from './support.js';

/** What each of the pool's threads remembers. */
async function memories(pool, threads) {
  const { gate, reachedBy, open } = makeGate();
  const futures = range(threads).map(() => pool.submit('recallAt', { gate }));
  await reachedBy(threads);
  open();
  return Promise.all(futures);
}

test('a broadcast starts a thread if there is none, and is replayed to later ones in order', async () => {
  const pool = threadPool({ corePoolSize: 3 });
  expect(await pool.broadcast('remember', 1)).toEqual([1]);
  await pool.broadcast('remember', 2);
  expect(await memories(pool, 3)).toEqual(range(3).map(() => [1, 2]));
  expect(await pool.broadcast('remember', 3)).toEqual([3, 3, 3]);
});

test('a task submitted after the call starts only on a thread that has run it', async () => {
  const pool = threadPool();
  const release = await occupy(pool, 1);
  const broadcasts = [];
  for (const value of range(200)) {
    broadcasts.push(pool.broadcast('remember', value));
    expect((await pool.submit('recall')).at(-1)).toBe(value);
  }
  await release();
  await Promise.all(broadcasts);
});

test('a replacement thread replays the latest broadcast of each key, and none that failed', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  await pool.broadcast('remember', 1, { key: 'settings' });
  await pool.broadcast('remember', 2);
  await pool.broadcast('remember', 3, { key: 'settings' });
  await expect(pool.broadcast('remember', -4, { key: 'settings' })).rejects.toThrow('bad -4');
  await expect(pool.broadcast('exit')).rejects.toMatchObject({ name: 'ThreadCrashError', exitCode: 3 });
  expect(await pool.submit('recall')).toEqual([2, 3]);
  expect(pool.uncaught).toEqual([]);
});

test('a broadcast outlives a thread that dies in a task before reaching it', async () => {
  const pool = threadPool({ corePoolSize: 1, interruptGraceMs: 0 });
  const { gate, reachedBy } = makeGate();
  const stuck = pool.submit('wait', { gate });
  await reachedBy(1);
  const broadcast = pool.broadcast('remember', 1);
  stuck.cancel();
  expect(await broadcast).toEqual([1]);
  expect(await pool.submit('recall')).toEqual([1]);
});

test('a broadcast outlives a thread that is recycled as it is sent', async () => {
  const pool = threadPool({ corePoolSize: 1, threadFactory: workerThreads({ recycle: { afterTasks: 1 } }) });
  await pool.prestartAllCoreThreads();
  const { gate, open } = makeGate();
  const last = pool.submit('wait', { gate });
  // The owner stands still, so it does not hear that the thread is leaving.
  blockUntil(() => Atomics.load(gate, 0) === 1);
  const broadcast = pool.broadcast('remember', 1);
  open();
  await last;
  expect(await broadcast).toEqual([1]);
  expect(await pool.submit('recall')).toEqual([1]);
  expect(pool.uncaught).toEqual([]);
});

test('a broadcast that cannot run says why', async () => {
  const pool = threadPool();
  await expect(pool.broadcast('remember', { callback() {} })).rejects.toThrow(/input of task "remember".*\.callback/);
  const last = pool.broadcast('remember', 1);
  await pool.close();
  expect(await last).toEqual([1]);
  await expect(pool.broadcast('remember', 1)).rejects.toMatchObject({ name: 'RejectedExecutionError' });
  const broken = threadPool({ tasks: new URL('./missing.mjs', import.meta.url) });
  await expect(broken.broadcast('remember', 1)).rejects.toMatchObject({ name: 'ThreadStartError' });
  expect(broken.uncaught).toEqual([]);
});

test('a broadcast that ends late on a leaving thread does not replace a newer one', async () => {
  const pool = threadPool();
  await pool.prestartAllCoreThreads();
  const { gate, open } = makeGate();
  const older = pool.broadcast('rememberLateOnSecond', { gate, value: 1 }, { key: 'settings' });
  pool.reconfigure({ corePoolSize: 1, maximumPoolSize: 1 });
  const newer = pool.broadcast('remember', 2, { key: 'settings' });
  expect(await pool.submit('recall')).toEqual([1, 2]);
  open();
  await Promise.all([older, newer]);
  pool.reconfigure({ corePoolSize: 2, maximumPoolSize: 2 });
  expect((await memories(pool, 2)).map((memory) => memory.at(-1))).toEqual([2, 2]);
});
