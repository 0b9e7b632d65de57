import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { AsyncPoolExecutor, CancellationError, TimeoutError } from '@threadwright/core';
import { Backlog, BackloggedError, BacklogStoreError, localStore, UnstorableInputError } from '@threadwright/durable';
import { expect, test } from 'vitest';
import { local, until } from './support/harness.mjs';
import { failureOf, setScene } from './support/scene.js';

const set = (options?) => setScene((directory) => local(join(directory, 'store')), options);

test('wrong options are refused by name', async () => {
  const { backlog, directory } = await set();
  const store = localStore(directory);
  expect(() => localStore('')).toThrow('localStore needs the path');
  expect(() => new Backlog('./data')).toThrow('Backlog needs a store');
  expect(() => new Backlog(store, { retries: 3 })).toThrow('Unknown option retries');
  expect(() => new Backlog(store, { maxAttempts: 0 })).toThrow(
    'maxAttempts must be a whole number from 1 up, but is 0',
  );
  await expect(backlog.add(undefined)).rejects.toThrow("needs a task's name");
  await expect(backlog.add('work', 1, { priority: '1' })).rejects.toThrow('priority must be a finite number');
  await expect(backlog.add('work', 1, { timeoutMs: -1 })).rejects.toThrow('timeoutMs must be');
  for (const name of ['signal', 'queueTimeoutMs', 'tag'])
    await expect(backlog.add('work', 1, { [name]: 'x' })).rejects.toThrow(`Unknown option ${name}`);
  expect(await backlog.size()).toBe(0);
  await expect(backlog.deadLetters({ limit: 0 })).rejects.toThrow('limit must be');
  await expect(backlog.retryDeadLetter({ id: 'x' })).rejects.toThrow('is a string');
});

test('the wait before a retry doubles up to its limit, less at most a quarter', async () => {
  const scene = await set();
  let consumer: unknown;
  let record: unknown;
  const store = {
    thread: localStore(scene.directory).thread,
    add: async ([task]) => (record = task.record),
    consume(given) {
      consumer = given;
      return { stop: async () => {} };
    },
  };
  const backlog = new Backlog(store, { backoffMs: 1_000, maxBackoffMs: 5_000, maxAttempts: Infinity });
  scene.startPool({ plugins: [backlog] });
  await backlog.add('throwInput');
  for (const [attempts, ceiling] of [
    [0, 1_000],
    [1, 2_000],
    [2, 4_000],
    [3, 5_000],
    [5_000, 5_000],
  ]) {
    const { delayMs } = await consumer.handle({ id: 'id', name: 'throwInput', record, attempts, crashed: false });
    expect(delayMs).toBeLessThanOrEqual(ceiling);
    expect(delayMs).toBeGreaterThanOrEqual(ceiling * 0.75);
  }
});

test('when the store fails, the future or onUncaughtError gets the error, and the error has the task', async () => {
  const scene = await set();
  writeFileSync(scene.store.argument, 'a file where the directory should be');
  const pool = scene.startPool({ rejectionPolicy: scene.backlog.policy, plugins: [] });
  pool.shutdown();
  pool.execute('work', 'executed');
  const error = await failureOf(pool.submit('work', 'submitted'));
  await until(() => scene.errors.length > 0);
  expect([error, ...scene.errors]).toEqual([expect.any(BacklogStoreError), expect.any(BacklogStoreError)]);
  expect([error.task, scene.errors[0].task]).toEqual([
    { name: 'work', input: 'submitted' },
    { name: 'work', input: 'executed' },
  ]);
});

test('a task that cannot be stored is refused by the policy, and returned by shutdownNow', async () => {
  const scene = await set();
  const pool = scene.startPool({ rejectionPolicy: scene.backlog.policy });
  const memory = new SharedArrayBuffer(8);
  const unstarted = pool.submit('nothing', memory);
  expect(pool.shutdownNow()).toEqual([{ name: 'nothing', input: memory, priority: 0 }]);
  await expect(unstarted).rejects.toBeInstanceOf(CancellationError);
  expect(scene.errors).toEqual([expect.any(UnstorableInputError)]);
  expect(() => pool.execute('nothing', memory)).toThrow(UnstorableInputError);
});

test('a refused task keeps its timeout', async () => {
  const scene = await set({ maxAttempts: 1 });
  const stopped = scene.startPool({ rejectionPolicy: scene.backlog.policy });
  stopped.shutdown();
  await failureOf(stopped.submit('work', scene.input('a', { latch: scene.latch }), { timeoutMs: 20 }));
  scene.startPool();
  await scene.drained();
  expect(await scene.backlog.deadLetters()).toMatchObject([{ error: expect.any(TimeoutError) }]);
});

test('the leases follow the size of the pool', async () => {
  const scene = await set({ leasesPerThread: 2 });
  for (let label = 0; label < 10; label++) await scene.backlog.add('work', scene.input(label, { latch: scene.latch }));
  const pool = scene.startPool();
  await scene.started(1);
  expect(pool.stats().taskCount).toBe(2);
  pool.reconfigure({ corePoolSize: 3, maximumPoolSize: 3 });
  await scene.started(3);
  await until(() => pool.stats().taskCount === 6);
});

test('quick tasks earn more leases, up to sixteen a thread', async () => {
  const scene = await set();
  await Promise.all(Array.from({ length: 500 }, () => scene.backlog.add('nothing')));
  let inPool = 0;
  let most = 0;
  const counter = { onSubmit: () => (most = Math.max(most, ++inPool)), afterExecute: () => void inPool-- };
  scene.startPool({ plugins: [scene.backlog, counter] });
  await scene.drained();
  expect(most).toBeGreaterThan(2);
  expect(most).toBeLessThanOrEqual(16);
});

test('a pool of closures is told that it cannot have a backlog', async () => {
  const { backlog, errors } = await set();
  await new AsyncPoolExecutor({ plugins: [backlog], onUncaughtError: (error) => errors.push(error) }).close();
  expect(errors).toMatchObject([{ message: expect.stringContaining('needs a ThreadPoolExecutor') }]);
});

test('errors are recognised across the import and require copies', () => {
  const required = createRequire(import.meta.url)('@threadwright/durable');
  expect(required.BackloggedError).not.toBe(BackloggedError);
  expect(new required.BackloggedError('work', 'id')).toBeInstanceOf(BackloggedError);
  expect(new required.BacklogStoreError('x')).not.toBeInstanceOf(BackloggedError);
});
