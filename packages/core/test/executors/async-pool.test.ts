import { AsyncLocalStorage } from 'node:async_hooks';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { ArrayQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { blockFor, until } from '../support/latch.mjs';
import { asyncPool, collect, range } from './support.js';

test('no more closures run at once than the pool has places', async () => {
  const pool = asyncPool({ corePoolSize: 3 });
  let running = 0;
  let most = 0;
  async function work(value) {
    most = Math.max(most, ++running);
    await nextTurn();
    running--;
    return value;
  }
  expect(await Promise.all(range(50).map((value) => pool.submit(() => work(value))))).toEqual(range(50));
  expect(await collect(pool.map(work, range(50)))).toEqual(range(50));
  expect(most).toBe(3);
});

test("a closure sees its submitter's async context, however it was admitted, and never another's", async () => {
  const storage = new AsyncLocalStorage();
  const pool = asyncPool({ corePoolSize: 1, queue: new ArrayQueue(2) });
  const read = async () => {
    await nextTurn();
    const store = storage.getStore();
    storage.enterWith('leaked');
    return store;
  };
  const seen = await Promise.all([
    storage.run('started', () => pool.submit(read)),
    storage.run('queued', () => pool.submit(read)),
    pool.submit(read),
    storage.run('waited', async () => (await pool.submitWhenReady(read)).future),
    storage.run('mapped', () => collect(pool.map(read, range(3)))),
    storage.run('invoked', () => pool.invokeAny([read])),
  ]);
  expect(seen).toEqual(['started', 'queued', undefined, 'waited', ['mapped', 'mapped', 'mapped'], 'invoked']);
});

test('a long queue of synchronous closures does not overflow the stack', async () => {
  const pool = asyncPool({ corePoolSize: 1 });
  expect(await pool.invokeAll(range(100_000).map((value) => () => value))).toHaveLength(100_000);
});

test('failures reach the future or onUncaughtError', async () => {
  const pool = asyncPool();
  const error = new Error('thrown');
  const fail = () => {
    throw error;
  };
  await expect(pool.submit(fail)).rejects.toBe(error);
  await expect(pool.submit('name')).rejects.toThrow('must be a function');
  pool.execute(fail);
  await pool.close();
  expect(pool.uncaught).toEqual([error]);
});

test('cancel, signal and timeouts reach a closure', async () => {
  const pool = asyncPool({ corePoolSize: 3 });
  const reasons = [];
  const listen = async ({ signal }) => {
    await once(signal, 'abort');
    reasons.push(signal.reason.name);
  };
  const controller = new AbortController();
  const futures = [
    pool.submit(listen),
    pool.submit(({ signal }) => sleep(60_000, 0, { signal: AbortSignal.any([signal]) }), { signal: controller.signal }),
    pool.submit(listen, { timeoutMs: 5 }),
  ];
  const outcomes = Promise.allSettled(futures);
  futures[0].cancel();
  controller.abort();
  expect((await outcomes).map(({ reason }) => reason.name)).toEqual([
    'CancellationError',
    'CancellationError',
    'TimeoutError',
  ]);
  await pool.close();
  expect([reasons, pool.uncaught]).toEqual([['CancellationError', 'TimeoutError'], []]);
});

test('a closure that ignores its interrupt loses its place, is reported, and delays termination', async () => {
  const pool = asyncPool({ corePoolSize: 1, interruptGraceMs: 5 });
  let finish = (_error) => {};
  const deaf = new Promise((_, reject) => {
    finish = reject;
  });
  pool.submit(() => deaf).cancel();
  expect(await pool.submit(() => 'next')).toBe('next');
  pool.shutdown();
  await until(() => pool.uncaught.length > 0);
  expect([pool.state, pool.uncaught[0].message]).toEqual(['shutdown', expect.stringContaining('stuck')]);
  finish(new Error('late'));
  await pool.close();
  expect(pool.uncaught[1].message).toBe('late');
});

test('accepted closures keep the process alive, and an idle pool does not', async () => {
  const script = `
    import { setTimeout as sleep } from 'node:timers/promises';
    import { AsyncPoolExecutor } from '@threadwright/core';
    const pool = new AsyncPoolExecutor({ corePoolSize: 1 });
    pool.execute(() => sleep(20, undefined, { ref: false }));
    pool.execute(() => console.log('ran'));`;
  const flags = ['--input-type=module', '-e', script];
  expect((await promisify(execFile)(process.execPath, flags, { cwd: import.meta.dirname })).stdout).toBe('ran\n');
});

test('closures that never wait still let the event loop turn, and keep their order', async () => {
  const pool = asyncPool();
  const order = [];
  for (const index of range(1000)) {
    pool.execute(() => {
      blockFor(0.05);
      order.push(index);
    });
  }
  await nextTurn();
  expect(order.length).toBeLessThan(1000);
  await pool.close();
  expect(order).toEqual(range(1000));
});
