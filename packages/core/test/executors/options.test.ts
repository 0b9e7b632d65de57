import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import {
  livePools,
  newCachedThreadPool,
  newFixedThreadPool,
  newSingleThreadExecutor,
  ThreadPoolExecutor,
  workerThreads,
} from '@threadwright/core';
import { ArrayQueue, SynchronousQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { stopAfterTest, tasks, threadPool } from './support.js';

test('the defaults are the documented ones', () => {
  expect(threadPool({ corePoolSize: undefined }).stats()).toMatchObject({
    poolSize: 0,
    corePoolSize: availableParallelism(),
    maximumPoolSize: availableParallelism(),
    keepAliveMs: 60_000,
    allowCoreThreadTimeOut: false,
    queueCapacity: 1_048_576,
    maxQueuedBytes: 2 ** 30,
    growth: 'queue-first',
    interruptGraceMs: 2000,
  });
  expect(threadPool({ corePoolSize: undefined, maximumPoolSize: 7 }).stats().corePoolSize).toBe(7);
  expect(threadPool({ corePoolSize: 0 }).stats().maximumPoolSize).toBe(1);
});

test.each([
  [{ tasks: './tasks.js' }, /tasks must be a file URL or an absolute path.*"\.\/tasks\.js"/],
  [{ tasks: undefined }, /tasks must be.*undefined/],
  [{ maxThreads: 3 }, /Unknown option maxThreads \(3\).*maximumPoolSize/],
  [{ corePoolSize: -1 }, /corePoolSize must be a whole number from 0 to 2048, but is -1/],
  [{ corePoolSize: '2' }, /corePoolSize.*"2"/],
  [{ maximumPoolSize: 0 }, /maximumPoolSize.*from 1/],
  [{ corePoolSize: 3, maximumPoolSize: 2 }, /corePoolSize must be at most maximumPoolSize \(2\), but is 3/],
  [{ corePoolSize: 1, maximumPoolSize: 4 }, /maximumPoolSize.*growth: 'eager'.*but is 4/],
  [{ keepAliveMs: Number.NaN }, /keepAliveMs.*NaN/],
  [{ keepAliveMs: 0, allowCoreThreadTimeOut: true }, /keepAliveMs must be above 0/],
  [{ growth: 'lazy' }, /growth must be 'queue-first' or 'eager', but is "lazy"/],
  [{ queue: [] }, /queue must be a WorkQueue/],
  [{ rejectionPolicy: () => {} }, /rejectionPolicy must be a RejectionPolicy/],
  [{ threadFactory: workerThreads }, /threadFactory must be a ThreadFactory.*the function workerThreads/],
  [{ threadFactory: workerThreads({ recycle: { afterTasks: 0 } }) }, /recycle.afterTasks/],
  [{ plugins: [{ afterExecute: true }] }, /afterExecute must be a function/],
  [{ name: '' }, /name must be/],
])('%o is refused at construction', (options, message) => {
  expect(() => new ThreadPoolExecutor({ tasks, ...options })).toThrow(message);
});

test('a queue serves one pool at a time', async () => {
  const queue = new ArrayQueue(1);
  const first = threadPool({ queue });
  expect(() => threadPool({ queue })).toThrow(/used by no other pool/);
  await first.close();
  expect(await threadPool({ queue }).submit('echo', 1)).toBe(1);
});

test('bad task options reject a future, and are thrown by execute', async () => {
  const pool = threadPool();
  await expect(pool.submit('echo', 1, { timeout: 5 })).rejects.toThrow(/Unknown option timeout.*timeoutMs/);
  await expect(pool.submit('echo', 1, { priority: Number.NaN })).rejects.toThrow(/priority/);
  await expect(pool.submit(() => {})).rejects.toThrow(/name must be a string/);
  expect(() => pool.execute('echo', 1, { signal: {} })).toThrow(/AbortSignal/);
});

test('reconfigure applies all of its changes or none', () => {
  const pool = threadPool({ queue: new SynchronousQueue() });
  const before = pool.stats();
  expect(() => pool.reconfigure({ keepAliveMs: 5, corePoolSize: 3 })).toThrow(/at most maximumPoolSize/);
  expect(() => pool.reconfigure({ keepAliveMs: 5, queueCapacity: 3 })).toThrow(/no setCapacity/);
  expect(() => pool.reconfigure({ keepAliveMs: 5, growth: 'eager' })).toThrow(/Unknown option growth/);
  expect(pool.stats()).toEqual(before);
  pool.reconfigure({ corePoolSize: 3, maximumPoolSize: 4, keepAliveMs: 5 });
  expect(pool.stats()).toMatchObject({ corePoolSize: 3, maximumPoolSize: 4, keepAliveMs: 5 });
});

test('the ready-made pools are bounded', async () => {
  const fixed = stopAfterTest(newFixedThreadPool(3, { tasks }));
  const single = stopAfterTest(newSingleThreadExecutor({ tasks: fileURLToPath(tasks), name: 'solo' }));
  const cached = stopAfterTest(newCachedThreadPool({ tasks }));
  expect(fixed.stats()).toMatchObject({ corePoolSize: 3, maximumPoolSize: 3, queueCapacity: 1_048_576 });
  expect(cached.stats()).toMatchObject({
    corePoolSize: 0,
    maximumPoolSize: 4 * availableParallelism(),
    queueCapacity: 0,
  });
  expect(await Promise.all([single.submit('threadName'), single.submit('threadName')])).toEqual(['solo-1', 'solo-1']);
  for (let round = 0; round < 20; round++) await cached.submit('echo', round);
  expect(cached.stats().largestPoolSize).toBe(1);
});

test('livePools lists a pool until it terminates, and the pool knows where it was made', async () => {
  const pool = threadPool();
  expect(livePools()).toContain(pool);
  expect(pool.creationStack).toContain('options.test.ts');
  await pool.close();
  expect(livePools()).not.toContain(pool);
});

test('a constructor that fails leaves its queue free', () => {
  const queue = new ArrayQueue(1);
  expect(() => threadPool({ queue, plugins: [{ thread: { module: './relative.js' } }] })).toThrow(/thread.module/);
  expect(threadPool({ queue }).state).toBe('running');
});

test('a set-up that fails in a running thread is a ThreadStartError', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  await pool.submit('echo', 1);
  pool.use({ thread: { module: 'data:text/javascript,export function setUp() { throw new Error("no licence") }' } });
  await expect(pool.submit('echo', 2)).rejects.toMatchObject({ name: 'ThreadStartError' });
  expect(pool.uncaught[0]).toMatchObject({ name: 'ThreadStartError', cause: { message: 'no licence' } });
});

test.each([
  [{ resourceLimits: 5 }, 'resourceLimits must be an object'],
  [{ resourceLimits: { maxOldGenerationSizeMB: 64 } }, 'Unknown option maxOldGenerationSizeMB'],
  [{ execArgv: '--expose-gc' }, 'execArgv must be an array'],
  [{ env: 'A=1' }, 'env must be an object'],
])('workerThreads refuses %j', (options, message) => {
  expect(() => workerThreads(options)).toThrow(message);
});
