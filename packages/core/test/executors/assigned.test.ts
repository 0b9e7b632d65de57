import { expect, test } from 'vitest';
import { blockFor, blockUntil } from '../support/latch.mjs';
import { makeGate, occupy, range, sharedWords, threadPool } from './support.js';

/** Too large for shared memory, so the owner assigns its task to an idle thread. */
const large = new Uint8Array(300_000);

/** The thread reads all that is mailed before `open` in one go. */
async function poolWithBlockedThread(options = {}) {
  const pool = threadPool({ corePoolSize: 1, ...options });
  const { gate, reachedBy, open } = makeGate();
  await pool.submit('recall', large);
  await pool.submit('waitInTimer', { gate });
  await reachedBy(1);
  return { pool, open };
}

test('a thread that is told to retire before it begins an assigned task leaves by itself', async () => {
  const { pool, open } = await poolWithBlockedThread({ interruptGraceMs: Infinity });
  const future = pool.submit('recall', large);
  pool.shutdownNow();
  open();
  await expect(future).rejects.toMatchObject({ name: 'CancellationError' });
  await pool.close();
  expect(pool.state).toBe('terminated');
});

test('a task whose input goes by message waits for a broadcast as any unstarted task does', async () => {
  const { pool, open } = await poolWithBlockedThread();
  const outcomes = [pool.submit('recall', large), pool.broadcast('remember', 1), pool.submit('recall')];
  open();
  expect(await Promise.all(outcomes)).toEqual([[1], [1], [1]]);
});

test('each task that has a place on its own thread begins while the owner is blocked, and they keep their order', async () => {
  const pool = threadPool({ corePoolSize: 1, tasksPerThread: 3 });
  const { gate, open } = makeGate();
  const order = [];
  open();
  const futures = [1, 2, 3].map((value) => pool.submit('wait', { gate, value }, { threadKey: 'a' }));
  for (const future of futures) future.then((value) => order.push(value));
  for (const deadline = Date.now() + 20_000; Atomics.load(gate, 0) < 3 && Date.now() < deadline; );
  expect(Atomics.load(gate, 0)).toBe(3);
  await Promise.all(futures);
  expect(order).toEqual([1, 2, 3]);
});

test('a task whose input goes by message starts on a cold pool while the owner is blocked', async () => {
  const { gate, open } = makeGate();
  const future = threadPool({ corePoolSize: 1 }).submit('wait', { gate, value: 1 });
  blockUntil(() => Atomics.load(gate, 0) === 1);
  open();
  expect(await future).toBe(1);
});

test('the timeout of a task does not count its wait for its input', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const release = await occupy(pool, 1);
  const future = pool.submit('recall', sharedWords(), { timeoutMs: 300 });
  const released = release();
  blockFor(600);
  await released;
  expect(await future).toEqual([]);
});

test.each([
  ['is busy with a timer', 0],
  ['has been woken for other tasks, but is busy with a timer', 2],
])('a task whose input goes by message does not wait for a thread that %s', async (_, otherTasks) => {
  const pool = threadPool();
  await pool.prestartAllCoreThreads();
  for (let round = 0; round < 4; round++) {
    const { gate, reachedBy, open } = makeGate();
    await pool.submit('waitInTimer', { gate });
    await reachedBy(1);
    await Promise.all(range(otherTasks).map((value) => pool.submit('echo', value)));
    expect(await pool.submit('recall', new Uint8Array(5 << 20))).toEqual([]);
    open();
  }
});
