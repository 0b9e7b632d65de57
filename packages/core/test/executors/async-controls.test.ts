import { CancellationError, futureState, RejectedExecutionError, TimeoutError } from '@threadwright/core';
import { ArrayQueue, PriorityQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { deferred, failureOf } from '../behaviour/bench.js';
import { until } from '../support/latch.mjs';
import { asyncPool, collect, range } from './support.js';

const turn = () => new Promise((resolve) => setImmediate(resolve));

/** Submits a closure that waits, deaf to interrupts, until `release`. */
function hold(pool, options) {
  const { promise, resolve } = deferred();
  const held = { release: resolve, signal: undefined };
  held.future = pool.submit(({ signal }) => {
    held.signal = signal;
    return promise;
  }, options);
  return held;
}

test('closures with one orderKey run one at a time and in order, beside other keys', async () => {
  const pool = asyncPool({ corePoolSize: 4, queue: new PriorityQueue() });
  const events = [];
  const run = (orderKey, step) => async () => {
    events.push([orderKey, `+${step}`]);
    await turn();
    events.push([orderKey, `-${step}`]);
    if (step % 3 === 0) throw new Error('failed');
  };
  const keys = [1, '1'];
  await Promise.allSettled(
    range(20).flatMap((step) => keys.map((orderKey) => pool.submit(run(orderKey, step), { orderKey, priority: step }))),
  );
  expect(events.slice(0, 2)).toEqual(keys.map((key) => [key, '+0']));
  for (const key of keys) {
    const steps = events.filter(([other]) => other === key).map(([, step]) => step);
    expect(steps).toEqual(range(20).flatMap((step) => [`+${step}`, `-${step}`]));
  }
});

test('a long line of synchronous closures with one key finishes', async () => {
  const numbers = range(20_000);
  const pool = asyncPool();
  expect(await Promise.all(numbers.map((number) => pool.submit(() => number, { orderKey: 1 })))).toEqual(numbers);
  expect(await collect(pool.map((number) => number, numbers, { orderKey: 1, ordered: false }))).toEqual(numbers);
});

test('a closure that waits for its key is queued: it counts, times out and is returned', async () => {
  const pool = asyncPool({ queue: new ArrayQueue(2) });
  const options = { orderKey: 'k' };
  const first = hold(pool, options);
  const late = failureOf(pool.submit(expect.unreachable, { ...options, queueTimeoutMs: 1 }));
  pool.execute(expect.unreachable, options);
  expect(await failureOf(pool.submit(expect.unreachable, options))).toBeInstanceOf(RejectedExecutionError);
  expect(await late).toBeInstanceOf(TimeoutError);
  expect(pool.stats()).toMatchObject({ activeCount: 1, queueSize: 1 });
  expect(pool.cancelQueued()).toMatchObject([{ input: expect.unreachable, orderKey: 'k' }]);
  first.release('finished');
  expect([await first.future, await pool.submit(() => 'open', options)]).toEqual(['finished', 'open']);
});

test('a key stays taken by a closure that has lost its place, until that settles', async () => {
  const pool = asyncPool({ interruptGraceMs: 0 });
  const [deaf, next] = range(2).map(() => hold(pool, { orderKey: 'k' }));
  deaf.future.cancel();
  await until(() => pool.threads().some(({ state }) => state === 'terminating'));
  await pool.submit(turn);
  expect(next.signal).toBeUndefined();
  deaf.release();
  next.release('ran');
  expect(await next.future).toBe('ran');
});

test('cancel(false) leaves a closure to finish, and whenIdle waits for it', async () => {
  const pool = asyncPool({ interruptGraceMs: 0 });
  const running = hold(pool);
  expect([running.future.cancel(false), futureState(running.future)]).toEqual([true, 'cancelled']);
  expect(await failureOf(running.future)).toBeInstanceOf(CancellationError);
  const idle = pool.whenIdle().then(() => 'idle');
  expect(await Promise.race([idle, turn()])).toBeUndefined();
  running.release();
  expect([await idle, running.signal.aborted]).toEqual(['idle', false]);
});

test.each(['resume', 'shutdown'])('no closure starts between pause and %s', async (end) => {
  const pool = asyncPool();
  const running = hold(pool);
  const started = [];
  pool.pause();
  const futures = range(5).map((number) => pool.submit(() => started.push(number), { orderKey: number % 2 }));
  running.release();
  await running.future;
  await turn();
  expect([started, pool.stats()]).toMatchObject([[], { paused: true, activeCount: 0, queueSize: 5 }]);
  pool[end]();
  await Promise.all(futures);
  expect(started).toEqual(range(5));
});

test('recycleThreads waits for running closures, and fails none', async () => {
  const pool = asyncPool();
  const running = hold(pool);
  await pool.submit(turn);
  const recycled = pool.recycleThreads();
  const later = range(10).map((number) => pool.submit(() => number));
  running.release('finished');
  expect(await Promise.all([running.future, recycled, ...later])).toEqual(['finished', undefined, ...range(10)]);
  expect(pool.stats()).toMatchObject({ failedTaskCount: 0, largestPoolSize: 2 });
});

test('a closure has callbacks and progress, but no subtasks and no threadKey', async () => {
  const pool = asyncPool();
  const seen = [];
  const options = { callbacks: { double: (number) => 2 * number }, onProgress: (value) => seen.push(value) };
  await pool.submit(
    async ({ call, callSync, progress }) => progress(await call('double', callSync('double', 1))),
    options,
  );
  expect(seen).toEqual([4]);
  expect((await failureOf(pool.submit(({ submit }) => submit('other')))).message).toContain('has no subtasks');
  expect((await failureOf(pool.submit(turn, { threadKey: 1 }))).message).toContain('threadKey');
});
