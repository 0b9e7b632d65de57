import { ArrayQueue, SynchronousQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { until } from '../support/latch.mjs';
import { collect, makeGate, occupy, range, threadPool } from './support.js';

function counting(limit = Infinity) {
  const source = {
    taken: 0,
    closed: false,
    *[Symbol.iterator]() {
      try {
        while (source.taken < limit) yield source.taken++;
      } finally {
        source.closed = true;
      }
    },
  };
  return source;
}

test('map yields results in order, from a sync or an async source', async () => {
  const pool = threadPool();
  async function* later() {
    yield* range(3000);
  }
  expect(await collect(pool.map('echo', range(3000)))).toEqual(range(3000));
  expect(await collect(pool.map('echo', later()))).toEqual(range(3000));
  expect(await collect(pool.map('echo', []))).toEqual([]);
  expect(await collect(pool.map('echo', [undefined, null]))).toEqual([undefined, null]);
});

test('map is lazy, and takes no more than `ahead` inputs beyond the consumer', async () => {
  const pool = threadPool();
  for (const [options, ahead] of [
    [undefined, 1024],
    [{ ahead: 5 }, 5],
  ]) {
    const source = counting();
    const results = pool.map('echo', source, options);
    expect(source.taken).toBe(0);
    await results.next();
    await until(() => pool.stats().activeCount === 0);
    expect(source.taken).toBeOneOf([ahead, ahead + 1]);
    await results.return();
    expect(source.closed).toBe(true);
  }
});

test.each([
  ['array', () => new ArrayQueue(2)],
  ['synchronous', () => new SynchronousQueue()],
])('map waits for room in a full %s queue, even if its source reuses one object', async (_name, queue) => {
  const pool = threadPool({ queue: queue() });
  function* reusing() {
    const input = { a: 0, b: 0 };
    for (; input.a < 2000; input.a++) yield input;
  }
  const both = await Promise.all([collect(pool.map('add', reusing())), collect(pool.map('add', reusing()))]);
  expect(both).toEqual([range(2000), range(2000)]);
  expect(pool.stats().rejectedCount).toBe(0);
});

test('out of order, a slow task does not hold up the others', async () => {
  const { gate, open } = makeGate();
  const inputs = [{ task: 'wait', gate, value: 'slow' }, ...range(50).map((value) => ({ task: 'echo', value }))];
  const values = [];
  for await (const value of threadPool().map('call', inputs, { ordered: false })) if (values.push(value) === 50) open();
  expect(values).toEqual([...range(50), 'slow']);
});

test('map throws the first failure after the results before it, and reports the ones it never delivers', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const results = pool.map('failOn', [1, 2, -3, -4, 5]);
  const values = [(await results.next()).value];
  await until(() => pool.stats().completedTaskCount === 5);
  await expect(collect(results, values)).rejects.toThrow('bad -3');
  expect(values).toEqual([1, 2]);
  expect(pool.uncaught.map(({ message }) => message)).toEqual(['bad -4']);
  expect(await results.next()).toEqual({ done: true, value: undefined });
});

test('settled yields each input with its outcome', async () => {
  const uncopyable = () => {};
  expect(await collect(threadPool().map('failOn', [1, -2, uncopyable, 3], { settled: true }))).toEqual([
    { input: 1, status: 'fulfilled', value: 1 },
    { input: -2, status: 'rejected', reason: new RangeError('bad -2') },
    { input: uncopyable, status: 'rejected', reason: expect.objectContaining({ name: 'DataCloneError' }) },
    { input: 3, status: 'fulfilled', value: 3 },
  ]);
});

test('leaving the loop drops queued tasks, and only signals a running one', async () => {
  const pool = threadPool({ corePoolSize: 1, interruptGraceMs: 0 });
  const { gate, reachedBy } = makeGate();
  const inputs = [
    { task: 'echo' },
    { task: 'waitForSignal', gate },
    ...range(100).map(() => ({ task: 'fail', value: -1 })),
  ];
  for await (const _ of pool.map('call', inputs)) {
    await reachedBy(1);
    break;
  }
  expect(pool.stats().queueSize).toBe(0);
  expect(await pool.submit('threadName')).toBe(`${pool.name}-1`);
  expect([gate[1], pool.uncaught]).toEqual([1, []]);
});

test("a source's error comes after the results of its inputs", async () => {
  function* breaking() {
    yield* range(3);
    throw new Error('the source broke');
  }
  const values = [];
  await expect(collect(threadPool().map('echo', breaking()), values)).rejects.toThrow('the source broke');
  expect(values).toEqual(range(3));
});

test('a quiet source delays neither results, a signal, nor leaving', async () => {
  const pool = threadPool();
  async function* quiet() {
    yield 1;
    await new Promise(() => {});
  }
  const controller = new AbortController();
  const [aborted, left] = [pool.map('echo', quiet(), { signal: controller.signal }), pool.map('echo', quiet())];
  expect([(await aborted.next()).value, (await left.next()).value]).toEqual([1, 1]);
  const waiting = [aborted.next(), left.next()];
  controller.abort('enough');
  await expect(waiting[0]).rejects.toMatchObject({ name: 'CancellationError', cause: 'enough' });
  await left.return();
  expect((await waiting[1]).done).toBe(true);
});

test('map moves what `transfer` names, and is refused by a shutdown', async () => {
  const pool = threadPool({ corePoolSize: 1, queue: new SynchronousQueue() });
  const buffer = new ArrayBuffer(8);
  const [copy] = await collect(pool.map('echo', [buffer], { transfer: (input) => [input] }));
  expect([buffer.byteLength, copy.byteLength]).toEqual([0, 8]);
  const release = await occupy(pool, 1);
  const results = collect(pool.map('echo', range(5)));
  pool.shutdown();
  await expect(results).rejects.toMatchObject({ name: 'RejectedExecutionError' });
  await release();
});

test('a settled map lets the event loop turn after a shutdown', async () => {
  const pool = threadPool();
  pool.shutdown();
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  const inputs = [];
  for await (const { input, reason } of pool.map('echo', range(5000), { settled: true })) {
    expect(reason.name).toBe('RejectedExecutionError');
    if (inputs.push(input) === 3) break;
  }
  expect([inputs, hasTurned]).toEqual([[0, 1, 2], true]);
  expect(pool.uncaught).toEqual([]);
});
