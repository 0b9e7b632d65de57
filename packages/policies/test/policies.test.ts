import { RejectedExecutionError } from '@threadwright/core';
import { abortPolicy, callerRunsPolicy, discardOldestPolicy, discardPolicy } from '@threadwright/policies';
import { ArrayQueue, PriorityQueue, SynchronousQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { occupy, threadPool } from '../../core/test/executors/support.js';
import * as tasks from '../../core/test/executors/tasks.mjs';

async function busyPool(rejectionPolicy, options = {}) {
  const pool = threadPool({
    name: 'busy',
    corePoolSize: 1,
    queue: new SynchronousQueue(),
    rejectionPolicy,
    ...options,
  });
  return { pool, release: await occupy(pool, 1) };
}

const outcomesOf = async (futures) =>
  (await Promise.allSettled(futures)).map(({ value, reason }) => value ?? reason.name);

test('a refusal says which pool, why, and its sizes at that moment', async () => {
  const { pool, release } = await busyPool(abortPolicy(), { queue: new ArrayQueue(1) });
  pool.execute('echo', 1);
  const refusal = await pool.submit('echo', 2).catch((error) => error);
  await release();
  expect(refusal).toBeInstanceOf(RejectedExecutionError);
  expect(refusal.message).toMatch(
    /^Pool "busy" refused task "echo": .*queue is full \(1 of 1 threads, 1 active, 1 of 1 queued/,
  );
  expect(refusal).toMatchObject({ poolName: 'busy', reason: 'saturated', stats: { queueSize: 1, rejectedCount: 1 } });
  pool.shutdown();
  expect(() => pool.execute('echo', 3)).toThrow('it is shut down');
});

test('caller-runs calls the task inside submit, on a copy of its input', async () => {
  const calls = [];
  const { pool, release } = await busyPool(callerRunsPolicy({ ...tasks, push: (list) => calls.push(list.push(1)) }));
  const list = [];
  const future = pool.submit('push', list);
  expect([calls, list]).toEqual([[1], []]);
  expect(await future).toBe(1);
  await expect(pool.submit('failOn', -1)).rejects.toThrow('bad -1');
  pool.execute('failOn', -2);
  expect(pool.uncaught).toEqual([new RangeError('bad -2')]);
  await release();
});

test('caller-runs refuses where the caller lacks what the threads have', async () => {
  const { pool, release } = await busyPool(callerRunsPolicy(tasks));
  const detach = pool.use({ thread: { module: 'data:text/javascript,export function setUp() {}' } });
  await expect(pool.submit('echo', 1)).rejects.toThrow("a plugin's set-up");
  detach();
  expect(await pool.submit('echo', 1)).toBe(1);
  const broadcast = pool.broadcast('remember', 1);
  await expect(pool.submit('echo', 1)).rejects.toThrow('a broadcast');
  pool.reconfigure({ rejectionPolicy: callerRunsPolicy() });
  await expect(pool.submit('echo', 1)).rejects.toThrow('not given the task module');
  await Promise.all([release(), broadcast]);
  expect(() => callerRunsPolicy(new URL('file:///tasks.js'))).toThrow('the task module itself');
});

test.each([discardPolicy, discardOldestPolicy])(
  'with nothing queued, %o drops the new task quietly',
  async (policy) => {
    const { pool, release } = await busyPool(policy());
    pool.execute('echo', 1);
    const future = pool.submit('echo', 2);
    expect([future.quiet, pool.stats().rejectedCount, pool.uncaught]).toEqual([true, 2, []]);
    await expect(future).rejects.toThrow('discarded');
    await release();
  },
);

test('on a priority queue, discard-oldest drops the task that would run last', async () => {
  const { pool, release } = await busyPool(discardOldestPolicy(), { queue: new PriorityQueue({ capacity: 3 }) });
  const outcomes = outcomesOf([5, 1, 9, 7].map((priority) => pool.submit('echo', priority, { priority })));
  await release();
  expect(await outcomes).toEqual([5, 'RejectedExecutionError', 9, 7]);
});

test('discard-oldest drops as many as it takes to fit the bytes, and none for an input that cannot be copied', async () => {
  const { pool, release } = await busyPool(discardOldestPolicy(), { queue: new ArrayQueue(3), maxQueuedBytes: 1000 });
  const inputs = ['a'.repeat(300), 'b'.repeat(300), 'c'.repeat(300), () => {}, 'd'.repeat(600)];
  const outcomes = outcomesOf(inputs.map((input) => pool.submit('echo', input)));
  await release();
  expect(await outcomes).toEqual([
    'RejectedExecutionError',
    'RejectedExecutionError',
    inputs[2],
    'DataCloneError',
    inputs[4],
  ]);
});
