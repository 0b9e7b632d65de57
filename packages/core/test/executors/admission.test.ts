import { RejectedExecutionError } from '@threadwright/core';
import { ArrayQueue, PriorityQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { blockUntil, until } from '../support/latch.mjs';
import { makeGate, occupy, range, threadPool } from './support.js';

async function finishingOrder(futures) {
  const order = [];
  await Promise.all(futures.map((future) => future.then((value) => order.push(value))));
  return order;
}

test('a future is a real Promise, and the default export is a task', async () => {
  const future = threadPool().submit('default', 1);
  expect(Object.getPrototypeOf(future)).toBe(Promise.prototype);
  expect(await future).toEqual(['default', 1]);
  expect(future.cancel()).toBe(false);
});

test('an input is copied at submission', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const inputs = [new Uint8Array(8), new Uint8Array(2 ** 20)];
  const futures = inputs.map((input) => pool.submit('echo', input));
  for (const input of inputs) input.fill(1);
  for (const result of await Promise.all(futures)) expect(result.includes(1)).toBe(false);
});

test('a getter in an input may submit a task of its own', async () => {
  const pool = threadPool();
  let inner: unknown;
  const input = {
    first: 'x'.repeat(100),
    get second() {
      inner = pool.submit('echo', 'y'.repeat(300));
      return 2;
    },
  };
  expect(await pool.submit('echo', input)).toEqual({ first: 'x'.repeat(100), second: 2 });
  expect(await inner).toBe('y'.repeat(300));
});

test('the threads of a cold burst all start at once', () => {
  const pool = threadPool({ corePoolSize: 3 });
  for (const value of range(5)) pool.execute('echo', value);
  expect(pool.threads().map(({ state, threadId }) => [state, typeof threadId])).toEqual(
    range(3).map(() => ['starting', 'number']),
  );
  expect(pool.stats()).toMatchObject({ activeCount: 3, queueSize: 2 });
});

test('eager growth starts threads up to the maximum before it queues', async () => {
  const pool = threadPool({ corePoolSize: 1, maximumPoolSize: 3, growth: 'eager', keepAliveMs: 20 });
  const release = await occupy(pool, 3);
  const queued = pool.submit('echo', 1);
  expect(pool.stats()).toMatchObject({ poolSize: 3, queueSize: 1 });
  await release();
  expect(await queued).toBe(1);
  await until(() => pool.threads().length === 1);
});

test('the queue is bounded in bytes, but an empty one takes any input', async () => {
  const pool = threadPool({ corePoolSize: 1, maxQueuedBytes: 100_000 });
  const release = await occupy(pool, 1);
  const huge = pool.submit('echo', new Uint8Array(500_000));
  await expect(pool.submit('echo', 1)).rejects.toBeInstanceOf(RejectedExecutionError);
  huge.cancel();
  const fitting = range(3).map(() => pool.submit('echo', new Uint8Array(30_000)));
  const buffer = new ArrayBuffer(30_000);
  await expect(pool.submit('echo', buffer, { transfer: [buffer] })).rejects.toThrow(/of 100000 bytes queued/);
  expect(buffer.byteLength).toBe(30_000);
  await release();
  expect(await Promise.all(fitting)).toHaveLength(3);
  expect(pool.stats().queuedBytes).toBe(0);
});

test('a queue of any length and any mix of sizes keeps its order and its inputs', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const release = await occupy(pool, 1);
  const sizes = [0, 10, 3000, 20_000, 3, 100_000, 1, 300_000];
  const inputs = range(6000).map(
    (index) => `${index}:${'é'.repeat(index < 800 ? sizes[index % sizes.length] : index % 50)}`,
  );
  const order = finishingOrder(inputs.map((input) => pool.submit('echo', input)));
  await release();
  expect((await order).findIndex((value, index) => value !== inputs[index])).toBe(-1);
});

test('a late task of high priority overtakes every task that has not started', async () => {
  const pool = threadPool({ corePoolSize: 1, queue: new PriorityQueue() });
  const release = await occupy(pool, 1);
  const priorities = [...range(3000).map(() => 0), 5, 1, 5, 9];
  const order = finishingOrder(priorities.map((priority, index) => pool.submit('echo', index, { priority })));
  await release();
  expect(await order).toEqual([3003, 3000, 3002, 3001, ...range(3000)]);
});

test('a task keeps its place while thousands are submitted and cancelled behind it', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const release = await occupy(pool, 1);
  const kept = [];
  for (const index of range(10_000)) {
    const future = pool.submit('echo', index);
    if (index % 1000 === 0) kept.push(future);
    else future.cancel();
  }
  expect(pool.stats().queueSize).toBe(10);
  const order = finishingOrder(kept);
  await release();
  expect(await order).toEqual(range(10).map((index) => index * 1000));
});

test('a slow task holds up neither the window nor the results behind it', async () => {
  const pool = threadPool();
  const release = await occupy(pool, 1);
  expect(await Promise.all(range(20_000).map((a) => pool.submit('add', { a, b: 1 })))).toEqual(range(20_001).slice(1));
  expect(pool.threads().filter(({ task }) => task?.name === 'wait')).toHaveLength(1);
  await release();
});

test('threads work through the queue while the owner is blocked, and stats() is current', async () => {
  const pool = threadPool();
  await pool.prestartAllCoreThreads();
  const futures = range(500).map((value) => pool.submit('echo', 'x'.repeat(5000) + value));
  blockUntil(() => pool.stats().completedTaskCount === 500);
  expect(pool.stats()).toMatchObject({ activeCount: 0, queueSize: 0, taskCount: 500 });
  expect((await Promise.all(futures)).map((text) => Number(text.slice(5000)))).toEqual(range(500));
});

test('a task whose input goes by message starts although the owner blocks right after submitting it', async () => {
  const pool = threadPool();
  await pool.prestartAllCoreThreads();
  const { gate, open } = makeGate();
  const futures = [pool.submit('wait', { gate }), pool.submit('wait', { gate })];
  const deadline = Date.now() + 20_000;
  blockUntil(() => Atomics.load(gate, 0) === 2 || Date.now() > deadline);
  const started = Atomics.load(gate, 0);
  open();
  await Promise.all(futures);
  expect(started).toBe(2);
});

test('any number of task names works', async () => {
  const pool = threadPool();
  const outcomes = await pool.invokeAll(range(4200).map((index) => ({ name: `missing${index}` })));
  expect(outcomes.at(-1).reason.message).toContain('no function "missing4199"');
  expect(await pool.submit('echo', 1)).toBe(1);
  await expect(pool.submit('constructor')).rejects.toMatchObject({ code: 'ERR_THREADWRIGHT_UNKNOWN_TASK' });
});

test('submitWhenReady waits for room, first come first served, and copies on admission', async () => {
  const pool = threadPool({ corePoolSize: 1, queue: new ArrayQueue(1) });
  const release = await occupy(pool, 1);
  const inputs = range(4).map((value) => ({ value }));
  const controller = new AbortController();
  const cancelled = () => pool.submitWhenReady('echo', 0, { signal: controller.signal });
  const admissions = inputs.map((input) => pool.submitWhenReady('echo', input));
  const abandoned = cancelled();
  for (const input of inputs) input.value += 10;
  expect(pool.stats()).toMatchObject({ queueSize: 1, waitingCount: 4, rejectedCount: 0 });
  controller.abort();
  await expect(abandoned).rejects.toMatchObject({ name: 'CancellationError' });
  const order = finishingOrder(admissions.map(async (admission) => (await (await admission).future).value));
  await release();
  expect(await order).toEqual([0, 11, 12, 13]);
});

test('a larger queueCapacity admits waiters, and shutdown refuses the rest', async () => {
  const pool = threadPool({ corePoolSize: 1, queue: new ArrayQueue(1) });
  const release = await occupy(pool, 1);
  const [first, second, third] = range(3).map((value) => pool.submitWhenReady('echo', value));
  pool.reconfigure({ queueCapacity: 2 });
  pool.shutdown();
  await expect(third).rejects.toMatchObject({ name: 'RejectedExecutionError', reason: 'shutdown' });
  await release();
  expect([await (await first).future, await (await second).future]).toEqual([0, 1]);
});

test('a queue and a policy of your own plug in', async () => {
  const items = [];
  const newestFirst = {
    capacity: 3,
    get size() {
      return items.length;
    },
    offer: (task) => task.tag !== 'unwelcome' && items.push(task) > 0,
    poll: () => items.pop(),
    remove: (task) => items.includes(task) && items.splice(items.indexOf(task), 1).length > 0,
  };
  const rejectionPolicy = {
    rejected(rejection) {
      throw new Error(
        `${rejection.reason}: ${rejection.task.name}(${rejection.readInput()}) behind ${rejection.pool.stats().queueSize}`,
      );
    },
  };
  const pool = threadPool({ corePoolSize: 1, queue: newestFirst, rejectionPolicy });
  const release = await occupy(pool, 1);
  await expect(pool.submit('echo', 'u', { tag: 'unwelcome' })).rejects.toThrow('saturated: echo(u) behind 0');
  const order = finishingOrder(['a', 'b', 'c'].map((value) => pool.submit('echo', value)));
  expect(() => pool.execute('echo', 'd')).toThrow('saturated: echo(d) behind 3');
  await release();
  expect(await order).toEqual(['c', 'b', 'a']);
});
