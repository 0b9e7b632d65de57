import { AsyncPoolExecutor, CancellationError, ThreadPoolExecutor } from '@threadwright/core';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CompletableFuture } from '../src/index.js';

const { completedFuture, delayedExecutor, failedFuture, from, supplyAsync } = CompletableFuture;
const io = new AsyncPoolExecutor({ maximumPoolSize: 8 });
const error = new Error('failed');

/** A closure that runs until it is interrupted. */
function endless() {
  const closure = ({ signal }) => {
    closure.signal = signal;
    return new Promise((resolve) => signal.addEventListener('abort', resolve));
  };
  return closure;
}

test('state, resultNow and exceptionNow', () => {
  const [running, cancelled] = [new CompletableFuture(), new CompletableFuture()];
  const [succeeded, failed, dependent] = [completedFuture(1), failedFuture(error), cancelled.thenRun(String)];
  cancelled.cancel();
  const states = [running, succeeded, failed, cancelled, dependent].map((future) => future.state());
  expect(states).toEqual(['running', 'success', 'failed', 'cancelled', 'failed']);
  expect([succeeded.resultNow(), failed.exceptionNow()]).toEqual([1, error]);
  expect(dependent.exceptionNow()).toBeInstanceOf(CancellationError);
  for (const future of [running, failed, cancelled])
    expect(() => future.resultNow()).toThrow(`no result: its state is '${future.state()}'`);
  for (const future of [running, succeeded, cancelled]) expect(() => future.exceptionNow()).toThrow('no exception');
});

test.each([
  [[], true],
  [[true], true],
  [[false], false],
])('cancel(...%j) passes %s on to the task', (args, expected) => {
  const task = Object.assign(new Promise(() => {}), { cancel: vi.fn() });
  from(task)
    .thenApply(String)
    .cancel(...args);
  expect(task.cancel.mock.calls).toEqual([[expected]]);
});

test('a copy follows the original, and cannot stop its task', () => {
  const closure = endless();
  const original = supplyAsync(io, closure);
  original.copy().cancel();
  original.copy().complete('other');
  expect([original.state(), closure.signal.aborted]).toEqual(['running', false]);
  const copy = original.copy();
  original.complete('own');
  expect([copy.resultNow(), closure.signal.aborted]).toEqual(['own', true]);
});

describe.each([
  ['a new future', () => new CompletableFuture()],
  ['a stage', () => new CompletableFuture().thenApply(String)],
])('completeAsync on %s', (_, make) => {
  test('gives it the outcome', async () => {
    const future = make();
    expect(future.completeAsync(io, () => 1)).toBe(future);
    expect(await future).toBe(1);
    await expect(make().completeAsync(() => Promise.reject(error))).rejects.toBe(error);
  });

  test('stops the task that loses, and starts none once it is complete', async () => {
    const [loser, late] = [endless(), vi.fn()];
    const future = make().completeAsync(io, loser);
    expect(await future.completeAsync(() => 'second')).toBe('second');
    future.completeAsync(io, late);
    expect([loser.signal.aborted, late.mock.calls]).toEqual([true, []]);
  });

  test('is not cancelled from below', () => {
    const closure = endless();
    const future = make().completeAsync(io, closure);
    future.thenApply(String).cancel();
    expect(closure.signal.aborted).toBe(false);
    future.cancel();
    expect(closure.signal.aborted).toBe(true);
  });
});

test('completeAsync with a supplier that waits for the same future fails', async () => {
  const future = new CompletableFuture();
  await expect(future.completeAsync(() => future.thenApply(String))).rejects.toThrow(TypeError);
});

describe('delayedExecutor', () => {
  afterEach(() => vi.useRealTimers());

  test('counts from when the stage is due, and a cancellation ends the wait', async () => {
    vi.useFakeTimers();
    const later = delayedExecutor(100);
    const source = new CompletableFuture();
    const stage = source.thenApplyAsync(later, (n) => n + 1);
    await vi.advanceTimersByTimeAsync(500);
    source.complete(1);
    await vi.advanceTimersByTimeAsync(99);
    expect(stage.isDone()).toBe(false);
    await vi.advanceTimersByTimeAsync(1);
    expect(await stage).toBe(2);

    const unwanted = supplyAsync(later, vi.fn());
    expect(vi.getTimerCount()).toBe(1);
    unwanted.cancel();
    expect(vi.getTimerCount()).toBe(0);
  });

  test('runs named tasks on its pool, with their options', async () => {
    const pool = new ThreadPoolExecutor({ tasks: new URL('./fixtures/tasks.mjs', import.meta.url), corePoolSize: 1 });
    onTestFinished(() => pool.close());
    const tags = [];
    pool.use({ onSubmit: ({ tag }) => tags.push(tag) });
    const later = delayedExecutor(1, pool);
    expect(await supplyAsync(later, 'double', 2, { tag: 'a' }).thenApplyAsync(later, 'double', { tag: 'b' })).toBe(8);
    expect(tags).toEqual(['a', 'b']);
  });

  test('names a wrong argument', () => {
    expect(() => delayedExecutor('1')).toThrow('delayMs must be');
    expect(() => delayedExecutor(1, 'pool')).toThrow('pool must be');
  });
});
