// What piscina's own tests, which the release tests run, leave out.
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { getPriority } from 'node:os';
import { fileURLToPath } from 'node:url';
import { ArrayTaskQueue, move } from '@threadwright/piscina';
import { describe, expect, test } from 'vitest';
import { makeGate, newPool } from './support.js';

const other = new URL('./odd%20%23names.cjs', import.meta.url);

describe.each([
  ['the executor', () => ({})],
  ['a taskQueue', () => ({ taskQueue: new ArrayTaskQueue() })],
  ['a loadBalancer', () => ({ loadBalancer: (_, workers) => workers.find((one) => one.currentUsage === 0) ?? null })],
])('with tasks placed by %s', (_, options) => {
  test('a flood on a pool that grows gives each caller its own result', async () => {
    const pool = newPool({ ...options(), minThreads: 0, maxThreads: 3 });
    const inputs = Array.from({ length: 5000 }, (_, index) => index);
    expect(await Promise.all(inputs.map((input) => pool.run(input)))).toEqual(inputs);
    expect([pool.completed, pool.queueSize, pool.needsDrain]).toEqual([5000, 0, false]);
    expect(pool.executor.stats()).toMatchObject({ completedTaskCount: 5000, largestPoolSize: 3, corePoolSize: 0 });
  });

  test('aborting a running task ends its thread, and the next task gets the replacement', async () => {
    const pool = newPool(options());
    const controller = new AbortController();
    const held = pool.run(makeGate().gate, { name: 'hold', signal: controller.signal });
    const next = pool.run(null, { name: 'identify' });
    const [id] = await once(pool, 'message');
    const destroyed = once(pool, 'workerDestroy');
    controller.abort('why');
    await expect(held).rejects.toMatchObject({ name: 'AbortError', cause: 'why' });
    expect((await destroyed)[0]).toMatchObject({ id, destroyed: true });
    expect(await next).not.toBe(id);
  });

  test('close({ force }) aborts the queued tasks, and waits for the running one', async () => {
    const pool = newPool(options());
    const { gate, open } = makeGate();
    const held = pool.run(gate, { name: 'hold' });
    const queued = Promise.allSettled([pool.run(1), pool.run(2)]);
    const closed = pool.close({ force: true });
    expect(await queued).toMatchObject(Array(2).fill({ reason: { name: 'AbortError', cause: 'pool is closed' } }));
    open();
    await Promise.all([held, closed]);
    expect([pool.executor.state, pool.threads]).toEqual(['terminated', []]);
  });

  test('a destroyed pool starts again at the next run', async () => {
    const pool = newPool(options());
    const tasks = Promise.allSettled([pool.run(makeGate().gate, { name: 'hold' }), pool.run(1)]);
    await pool.destroy();
    expect(await tasks).toMatchObject(Array(2).fill({ reason: { message: 'Terminating worker thread' } }));
    expect(await pool.run(2)).toBe(2);
  });

  test('a crash fails only the task that was running', async () => {
    const pool = newPool(options());
    const outcomes = await Promise.allSettled([pool.run(3, { name: 'exit' }), pool.run(1)]);
    expect(outcomes).toMatchObject([{ reason: { message: 'worker exited with code: 3' } }, { value: 1 }]);
  });

  test('every task fails with the error of a file that cannot be loaded', async () => {
    const pool = newPool({ ...options(), filename: '/no/such/file.js', minThreads: 0, maxThreads: 2 });
    pool.on('error', () => {});
    const outcomes = await Promise.allSettled([1, 2, 3, 4].map((input) => pool.run(input)));
    expect(outcomes).toMatchObject(Array(4).fill({ reason: { code: 'ERR_MODULE_NOT_FOUND' } }));
  });

  test('an input that cannot be copied fails alone', async () => {
    const pool = newPool(options());
    const outcomes = await Promise.allSettled([pool.run(1), pool.run(() => {}), pool.run(3)]);
    expect(outcomes).toMatchObject([{ value: 1 }, { reason: { name: 'DataCloneError' } }, { value: 3 }]);
  });

  test("the executor's plugins see each task's name, in the async context of its run", async () => {
    const pool = newPool(options());
    const storage = new AsyncLocalStorage();
    const seen = [];
    pool.executor.use({ onSubmit: ({ name }) => void seen.push([name, storage.getStore()]) });
    await Promise.all([
      storage.run('first', () => pool.run(1)),
      storage.run('second', () => pool.run(2, { filename: other.href })),
    ]);
    expect(seen).toEqual([
      ['echo', 'first'],
      [`${fileURLToPath(other)}#echo`, 'second'],
    ]);
  });
});

test('a handler gets one argument, and any export of any file can be named', async () => {
  const pool = newPool();
  expect(await pool.run(1, { name: 'default' })).toEqual([1]);
  for (const name of ['a#b', '50%']) expect(await pool.run(1, { name, filename: other.href })).toBe(name);
  expect(await pool.run(1, { filename: other.href })).toBe('the other file');
  for (const name of ['missing', 'then']) await expect(pool.run(1, { name })).rejects.toThrow(/^No handler function/);
});

test('errors arrive whole, and moved bytes go both ways', async () => {
  const pool = newPool();
  await expect(pool.run(1, { name: 'fail' })).rejects.toMatchObject({ name: 'RangeError', code: 'E_NO' });
  const bytes = new Uint8Array(200_000).fill(7);
  const returned = await pool.run(move(bytes), { name: 'giveBack' });
  expect([bytes.length, returned.length, returned.at(-1)]).toEqual([0, 200_000, 7]);
});

test('a file that cannot be loaded is an error event if no task is there to fail, and otherwise not', async () => {
  const [error] = await once(newPool({ filename: '/no/such/file.js' }), 'error');
  expect(error.code).toBe('ERR_MODULE_NOT_FOUND');

  const pool = newPool({ filename: '/no/such/file.js' });
  const errors = [];
  pool.on('error', (error) => errors.push(error));
  await expect(pool.run(1)).rejects.toMatchObject({ code: 'ERR_MODULE_NOT_FOUND' });
  await pool.close();
  expect(errors).toEqual([]);
});

test('a thread may exit between tasks', async () => {
  const pool = newPool();
  // `once` rejects at an error event.
  const destroyed = once(pool, 'workerDestroy');
  await pool.run(null, { name: 'exitLater' });
  await destroyed;
  expect(await pool.run(1)).toBe(1);
});

test("a load balancer's choice is the thread that runs the task, and what it throws fails the task", async () => {
  const chosen = [];
  const pool = newPool({
    minThreads: 5,
    maxThreads: 5,
    loadBalancer({ name }, workers) {
      if (name === 'echo') throw new Error('no thread');
      const worker = workers[chosen.length % workers.length];
      chosen.push(worker.id);
      return worker;
    },
  });
  expect(await Promise.all(Array.from({ length: 10 }, () => pool.run(null, { name: 'identify' })))).toEqual(chosen);
  expect(new Set(chosen).size).toBe(5);
  await expect(pool.run(1)).rejects.toThrow('no thread');
});

test('a custom queue decides the order, and an aborted task leaves it', async () => {
  const stack = [];
  const taskQueue = {
    get size() {
      return stack.length;
    },
    push: (task) => stack.push(task),
    shift: () => stack.pop() ?? null,
    remove: (task) => stack.splice(stack.indexOf(task), 1),
  };
  const pool = newPool({ taskQueue });
  const controller = new AbortController();
  const order = [];
  const run = (input, signal) => pool.run(input, { signal }).then((value) => order.push(value));
  const all = Promise.allSettled([run(1), run(2, controller.signal), run(3), run(4)]);
  controller.abort();
  await all;
  expect(order).toEqual([1, 4, 3]);
});

test.runIf(process.platform === 'linux')('niceIncrement lowers the priority of the threads alone', async () => {
  const before = getPriority();
  expect(await newPool({ niceIncrement: 3 }).run(null, { name: 'priority' })).toBe(Math.min(19, before + 3));
  expect(getPriority()).toBe(before);
});

test('sizes that are fractions or Infinity work', async () => {
  expect(await newPool({ maxThreads: 1.5 }).run(1)).toBe(1);
  expect(await newPool({ maxThreads: Infinity, concurrentTasksPerWorker: Infinity }).run(1)).toBe(1);
});
