import { describe, expect, test } from 'vitest';
import { until } from '../support/latch.mjs';
import { collect, range, sharedWords, threadPool } from './support.js';

describe.each(['count', 'countLater'])('a stream of %s', (name) => {
  test('gives every value in order', async () => {
    expect(await collect(threadPool().stream(name, { limit: 50_000 }))).toEqual(range(50_000));
    expect(await collect(threadPool().stream(name, { limit: 20 }, { ahead: 1 }))).toEqual(range(20));
  });

  test('is paused by a slow consumer, and leaving runs its finally', async () => {
    const pool = threadPool({ corePoolSize: 1, interruptGraceMs: 50_000 });
    const progress = sharedWords();
    for await (const _ of pool.stream(name, { limit: Infinity, progress }, { ahead: 10 })) {
      await until(() => Atomics.load(progress, 0) >= 10);
      break;
    }
    expect([...progress]).toEqual([10, 1]);
    expect(await pool.submit('threadName')).toBe(`${pool.name}-1`);
    expect(pool.uncaught).toEqual([]);
  });

  test('gives its values before its error', async () => {
    const values = [];
    await expect(collect(threadPool().stream(name, { limit: 9000, failAt: 3000 }), values)).rejects.toThrow(
      'failed at 3000',
    );
    expect(values).toEqual(range(3000));
  });
});

test('an error that the consumer left without seeing is reported', async () => {
  const pool = threadPool();
  for await (const _ of pool.stream('count', { limit: 9, failAt: 3 })) {
    await until(() => pool.stats().failedTaskCount === 1);
    break;
  }
  expect(pool.uncaught).toEqual([new RangeError('failed at 3')]);
});

test.each([100, 60_000, 1_000_000])('chunks of %i bytes are moved, and arrive whole', async (bytes) => {
  const chunks = await collect(threadPool().stream('chunks', { count: 40, bytes }));
  expect(chunks.map((chunk) => [chunk.length, chunk[0], chunk.at(-1)])).toEqual(
    range(40).map((index) => [bytes, index, index]),
  );
});

test('a generator may run further ahead than its ring of records holds', async () => {
  expect(await collect(threadPool().stream('count', { limit: 100_000 }, { ahead: Infinity }))).toEqual(range(100_000));
});

test('a signal or a timeout ends a stream that is paused', async () => {
  const pool = threadPool();
  const controller = new AbortController();
  const progress = sharedWords();
  const aborted = pool.stream('count', { limit: Infinity, progress }, { signal: controller.signal });
  await aborted.next();
  controller.abort();
  await expect(aborted.next()).rejects.toMatchObject({ name: 'CancellationError' });
  await until(() => Atomics.load(progress, 1) === 1);
  await expect(collect(pool.stream('count', { limit: Infinity }, { timeoutMs: 20 }))).rejects.toMatchObject({
    name: 'TimeoutError',
  });
});

test('the input is copied at the call, although the task starts with the loop', async () => {
  const pool = threadPool();
  const input = { limit: 3 };
  const values = pool.stream('count', input);
  input.limit = 9;
  expect(pool.stats().taskCount).toBe(0);
  expect(await collect(values)).toEqual(range(3));
  await expect(collect(pool.stream('count', { callback() {} }))).rejects.toThrow(/input of task "count".*\.callback/);
});

test('what cannot be streamed says why', async () => {
  const pool = threadPool();
  await expect(collect(pool.stream('echo', 5))).rejects.toThrow(/needs a generator.*"echo"/);
  await expect(collect(pool.stream('yieldFunction'))).rejects.toThrow(/result of task "yieldFunction".*\.callback/);
});
