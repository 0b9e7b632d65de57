import { ArrayQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { until } from '../support/latch.mjs';
import { makeGate, range, threadPool } from './support.js';

test('invokeAll gives every outcome in order, and waits for room', async () => {
  const pool = threadPool({ queue: new ArrayQueue(2) });
  expect(await pool.invokeAll('failOn', [-1, ...range(100)])).toEqual([
    { status: 'rejected', reason: new RangeError('bad -1') },
    ...range(100).map((value) => ({ status: 'fulfilled', value })),
  ]);
  expect(await pool.invokeAll('echo', [])).toEqual([]);
  expect(
    (await pool.invokeAll([{ name: 'add', input: { a: 1, b: 2 } }, { name: 'echo' }])).map(({ value }) => value),
  ).toEqual([3, undefined]);
});

test('at its timeout invokeAll cancels what has not finished', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  const { gate } = makeGate();
  await pool.prestartAllCoreThreads();
  const outcomes = await pool.invokeAll('call', [{ task: 'waitForSignal', gate }, { task: 'echo' }], { timeoutMs: 30 });
  expect(outcomes.map(({ reason }) => [reason.name, reason.cause.name])).toEqual(
    range(2).map(() => ['CancellationError', 'TimeoutError']),
  );
  await until(() => pool.stats().activeCount === 0);
});

test('invokeAny gives the first success, signals the rest and reports the failures', async () => {
  const pool = threadPool({ interruptGraceMs: 0 });
  const loser = makeGate();
  const winner = makeGate();
  const result = pool.invokeAny('call', [
    { task: 'fail', value: -1 },
    { task: 'waitForSignal', gate: loser.gate },
    { task: 'wait', gate: winner.gate, value: 'won' },
  ]);
  await loser.reachedBy(1);
  await winner.reachedBy(1);
  winner.open();
  expect(await result).toBe('won');
  await until(() => pool.stats().activeCount === 0);
  expect(loser.gate[1]).toBe(1);
  expect(pool.threads().map(({ id }) => id)).toEqual([1, 2]);
  expect(pool.uncaught).toEqual([new RangeError('bad -1')]);
});

test('if every task fails, invokeAny throws the last failure and reports the others', async () => {
  const pool = threadPool({ corePoolSize: 1 });
  await expect(pool.invokeAny('failOn', [-1, -2])).rejects.toThrow('bad -2');
  expect(pool.uncaught).toEqual([new RangeError('bad -1')]);
  await expect(pool.invokeAny('echo', [])).rejects.toThrow('at least one');
  await expect(pool.invokeAny('waitForSignal', [{ gate: makeGate().gate }], { timeoutMs: 20 })).rejects.toMatchObject({
    name: 'TimeoutError',
  });
});
