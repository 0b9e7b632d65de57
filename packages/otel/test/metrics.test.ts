import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { AsyncPoolExecutor } from '@threadwright/core';
import { callerRunsPolicy } from '@threadwright/policies';
import { ArrayQueue, LinkedQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { otelPlugin } from '../src/index.js';
import { holdThread, openPool, until } from './support.js';
import * as tasks from './tasks.mjs';

const NAME = 'threadwright.executor.name';

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}

function meters(options = {}) {
  const reader = new Reader();
  const meterProvider = new MeterProvider({ readers: [reader] });
  async function collect() {
    const { resourceMetrics, errors } = await reader.collect();
    expect(errors).toEqual([]);
    const all = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    return Object.fromEntries(
      all.map((metric) => [metric.descriptor.name.replace('threadwright.executor.', ''), metric]),
    );
  }
  /** Each point under its metric's name and the values of its attributes. A histogram gives its count. */
  async function values() {
    const points = Object.entries(await collect()).flatMap(([name, { dataPoints }]) =>
      dataPoints.map(({ attributes: { 'threadwright.executor.type': _, ...rest }, value }) => [
        [name, ...Object.values(rest)].join(' '),
        value.count ?? value,
      ]),
    );
    return Object.fromEntries(points);
  }
  return { plugins: [otelPlugin({ meterProvider, ...options })], meterProvider, collect, values };
}

test('levels follow the pool, and fall to zero when it ends', async () => {
  const { plugins, values } = meters();
  const pool = openPool({ plugins, corePoolSize: 2, maximumPoolSize: 3, queue: new ArrayQueue(5) });
  await pool.prestartAllCoreThreads();
  const first = await holdThread(pool);
  expect(await values()).toEqual({
    'thread.count render active': 1,
    'thread.count render idle': 1,
    'thread.core render': 2,
    'thread.limit render': 3,
    'queue.size render': 0,
    'queue.capacity render': 5,
    'task.active render': 1,
    'paused render': 0,
    'task.completed render': 0,
    'task.rejected render': 0,
  });
  const second = await holdThread(pool);
  pool.execute('echo');
  expect(await values()).toMatchObject({ 'thread.count render active': 2, 'queue.size render': 1 });
  first.open();
  second.open();
  await pool.close();
  expect(await values()).toMatchObject({
    'thread.count render active': 0,
    'thread.core render': 0,
    'queue.size render': 0,
    'task.completed render': 3,
    'thread.exited render shutdown': 2,
  });
});

test('instruments have the units and kinds of jvm.executor, and histograms are in seconds', async () => {
  const { plugins, collect } = meters();
  const ends = [];
  const pool = openPool({ plugins: [...plugins, { afterExecute: (_, seen) => void ends.push(seen) }] });
  await pool.submit('echo');
  await pool.close();
  const [end] = ends;
  const other = openPool({ plugins });
  const metrics = await collect();
  const kinds = Object.entries(metrics).map(([name, metric]) => [name, [metric.descriptor.unit, metric.isMonotonic]]);
  expect(Object.fromEntries(kinds)).toEqual({
    'thread.count': ['{thread}', false],
    'thread.core': ['{thread}', false],
    'thread.limit': ['{thread}', false],
    'queue.size': ['{task}', false],
    'queue.capacity': ['{task}', false],
    'task.active': ['{task}', false],
    paused: ['{executor}', false],
    'task.completed': ['{task}', true],
    'task.rejected': ['{task}', true],
    'thread.exited': ['{thread}', true],
    'task.duration': ['s', undefined],
    'task.wait.duration': ['s', undefined],
  });
  expect(metrics['queue.size'].dataPoints[0].attributes).toEqual({
    [NAME]: other.name,
    'threadwright.executor.type': 'ThreadPoolExecutor',
  });
  expect(metrics['task.duration'].dataPoints[0].value.sum).toBe((end.endedAt - end.startedAt) / 1000);
  expect(metrics['task.wait.duration'].dataPoints[0].value.sum).toBe((end.startedAt - end.submittedAt) / 1000);
});

test('a task is completed when it stops running, however it ends, and not if it never ran', async () => {
  const { plugins, values } = meters();
  const pool = openPool({ plugins, interruptGraceMs: Infinity });
  await expect(pool.submit('fail', 'secret')).rejects.toThrow('secret');
  await expect(pool.submit('throwInput', 'secret')).rejects.toBe('secret');
  const held = await holdThread(pool);
  pool.submit('echo').cancel();
  await expect(pool.submit('echo', 1, { queueTimeoutMs: 1 })).rejects.toThrow();
  held.future.cancel();
  expect(await values()).toMatchObject({ 'task.completed render': 2 });
  held.open();
  await pool.close();
  expect(await values()).toMatchObject({
    'task.completed render': 3,
    'task.duration render': 1,
    'task.duration render RangeError': 1,
    'task.duration render _OTHER': 1,
    'task.wait.duration render': 3,
  });
});

test('a task that runs on its caller is rejected and not completed', async () => {
  const { plugins, values } = meters();
  const pool = openPool({ plugins, queue: new ArrayQueue(1), rejectionPolicy: callerRunsPolicy(tasks) });
  const held = await holdThread(pool);
  pool.execute('echo');
  expect(await pool.submit('echo', 7)).toBe(7);
  expect(await values()).toMatchObject({ 'task.rejected render': 1, 'task.completed render': 0 });
  held.open();
  await pool.close();
});

test('a crash is an exit with that reason', async () => {
  const { plugins, values } = meters();
  await expect(openPool({ plugins }).submit('crash')).rejects.toThrow();
  expect(await values()).toMatchObject({
    'thread.exited render crashed': 1,
    'task.duration render ThreadCrashError': 1,
  });
});

test('limits that do not exist are left out', async () => {
  const { plugins, collect } = meters();
  await using _pool = new AsyncPoolExecutor({
    plugins,
    corePoolSize: 1,
    maximumPoolSize: Infinity,
    queue: new LinkedQueue(),
  });
  const metrics = await collect();
  expect(metrics['thread.core'].dataPoints[0].attributes['threadwright.executor.type']).toBe('AsyncPoolExecutor');
  expect(metrics).not.toHaveProperty(['thread.limit']);
  expect(metrics).not.toHaveProperty(['queue.capacity']);
});

test('unnamed pools add up in one series, whose counters outlive them', async () => {
  const { meterProvider, values } = meters();
  const open = () => new AsyncPoolExecutor({ plugins: [otelPlugin({ meterProvider })], corePoolSize: 2 });
  for (let round = 1; round <= 3; round++) {
    const pools = [open(), open()];
    await Promise.all(pools.map((pool) => pool.submit(() => {})));
    expect(await values()).toMatchObject({ 'thread.core pool-*': 4, 'task.completed pool-*': 2 * round });
    await Promise.all(pools.map((pool) => pool.close()));
    expect(await values()).toMatchObject({ 'thread.core pool-*': 0, 'task.completed pool-*': 2 * round });
  }
});

test('pools add up whichever copy of the plugin they have', async () => {
  const { meterProvider, values } = meters();
  const required = createRequire(import.meta.url)('../dist/index.cjs');
  for (const plugin of [otelPlugin, required.otelPlugin])
    await openPool({ plugins: [plugin({ meterProvider })], corePoolSize: 2 }).submit('echo');
  expect(await values()).toMatchObject({ 'thread.core render': 4, 'task.completed render': 2 });
});

test.each([
  ['none', {}],
  ['task', { [NAME]: 'render', 'threadwright.executor.task.name': 'echo' }],
])('histogramsBy %s', async (histogramsBy, attributes) => {
  const { plugins, collect } = meters({ histogramsBy });
  await openPool({ plugins }).submit('echo');
  expect((await collect())['task.duration'].dataPoints.map((point) => point.attributes)).toEqual([attributes]);
});

test('the histograms of a pool with no name carry none', async () => {
  const { plugins, collect } = meters();
  await openPool({ plugins, name: undefined }).submit('echo');
  expect((await collect())['task.duration'].dataPoints.map((point) => point.attributes)).toEqual([{}]);
});

test('a forgotten pool can be collected, and its counts are kept', async () => {
  setFlagsFromString('--expose-gc');
  const { plugins, values } = meters();
  const forget = async () => {
    const pool = new AsyncPoolExecutor({ name: 'lost', plugins });
    await pool.submit(() => {});
    return new WeakRef(pool);
  };
  const reference = await forget();
  await until(() => {
    runInNewContext('gc')();
    return reference.deref() === undefined;
  });
  expect(await values()).toMatchObject({ 'task.completed lost': 1, 'thread.count lost idle': 0 });
});

test.each([
  [{ metric: false }, /Unknown option metric/],
  [{ tracing: 'no' }, /tracing must be true or false, but is "no"/],
  [{ threadSdk: './sdk.js' }, /threadSdk must be a file URL or an absolute path/],
  [{ meterProvider: {} }, /meterProvider must be a MeterProvider/],
  [null, /options must be an object/],
])('refuses the options %j', (options, message) => {
  expect(() => otelPlugin(options)).toThrow(message);
});

test('threads and tasks are counted apart where they differ, and a pause shows', async () => {
  const { plugins, values } = meters();
  const pool = openPool({ plugins, corePoolSize: 2, tasksPerThread: 4 });
  await pool.prestartAllCoreThreads();
  for (let count = 0; count < 3; count++) pool.execute('awaitInterrupt', 0, { threadKey: 'one' });
  await until(() => pool.threads().some(({ tasks }) => tasks.length === 3));
  pool.pause();
  expect(await values()).toMatchObject({
    'thread.count render active': 1,
    'thread.count render idle': 1,
    'task.active render': 3,
    'paused render': 1,
  });
});
