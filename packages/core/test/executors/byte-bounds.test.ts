import { expect, test } from 'vitest';
import { occupy, threadPool } from './support.js';

const MIB = 2 ** 20;

test('a queued Blob counts with its size', async () => {
  const pool = threadPool({ corePoolSize: 1, maxQueuedBytes: 25 * MIB });
  const release = await occupy(pool, 1);
  const blob = new Blob([new Uint8Array(10 * MIB)]);
  const accepted = [pool.submit('echo', blob), pool.submit('echo', blob)];
  await expect(pool.submit('echo', blob)).rejects.toMatchObject({ name: 'RejectedExecutionError' });
  expect(pool.stats().queuedBytes).toBeGreaterThanOrEqual(20 * MIB);
  await release();
  expect((await Promise.all(accepted)).map(({ size }) => size)).toEqual([blob.size, blob.size]);
});

test('map stops its tasks while a slow consumer has large results to read, and loses none', async () => {
  const pool = threadPool();
  const results = pool.map('zeros', Array(60).fill(10 * MIB));
  await results.next();
  await pool.whenIdle();
  expect(pool.stats().completedTaskCount).toBeLessThan(30);
  let bytes = 0;
  for await (const result of results) bytes += result.length;
  expect(bytes).toBe(59 * 10 * MIB);
});

test('a generator stands still while a slow consumer has large values to read', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const progress = new Int32Array(new SharedArrayBuffer(4));
  const values = pool.stream('largeValues', { bytes: 2 * MIB, progress });
  await values.next();
  // The only thread takes this once the generator has paused.
  await pool.submit('echo');
  expect(Atomics.load(progress, 0)).toBeLessThan(8);
  await values.return();
});

test('many calls of next() at once each get their own result', async () => {
  const inputs = Array.from({ length: 100_000 }, (_, index) => index);
  const results = threadPool().map('echo', inputs);
  const steps = await Promise.all(inputs.map(() => results.next()));
  expect(steps.every(({ value }, index) => value === index)).toBe(true);
});

test('very large buffers that wait in the queue are detached, and are run, cancelled or returned whole', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const submit = (mark) => {
    const bytes = new Uint8Array(40 * MIB);
    bytes[bytes.length - 1] = mark;
    const future = pool.submit('echo', bytes, { transfer: [bytes.buffer] });
    expect(bytes.length).toBe(0);
    return future;
  };
  let release = await occupy(pool, 1);
  const [cancelled, runs] = [submit(1), submit(2)];
  expect(cancelled.cancel()).toBe(true);
  await release();
  expect((await runs).at(-1)).toBe(2);

  release = await occupy(pool, 1);
  submit(3);
  expect(pool.shutdownNow().map(({ input }) => [input.length, input.at(-1)])).toEqual([[40 * MIB, 3]]);
  await release().catch(() => {});
});
