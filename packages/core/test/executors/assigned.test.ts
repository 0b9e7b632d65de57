import { expect, test } from 'vitest';
import { makeGate, threadPool } from './support.js';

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
