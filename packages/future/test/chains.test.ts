import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { inspect } from 'node:util';
import { TimeoutError } from '@threadwright/core';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { CompletableFuture } from '../src/index.js';

const { allOf, anyOf, completedFuture, failedFuture, from, supplyAsync } = CompletableFuture;
const MILLION = 1_000_000;

function chainOn(head, extend) {
  let tail = head;
  for (let stage = 0; stage < MILLION; stage++) tail = extend(tail);
  return tail;
}

describe('a million stages', () => {
  test('pass a value down', () => {
    const head = new CompletableFuture();
    const tail = chainOn(head, (future) => future.thenApply((n) => n + 1));
    head.complete(0);
    expect(tail.getNow()).toBe(MILLION);
  });

  test('pass a cancellation up, demand up again, and a failure down', async () => {
    const head = new CompletableFuture();
    const tail = chainOn(head, (future) => future.thenApply(String));
    tail.thenApply(String).cancel();
    const revived = tail.exceptionally((error) => error);
    head.completeExceptionally('failure');
    expect(await revived).toBe('failure');
  });

  test('compose by recursion', async () => {
    const countDown = (n) =>
      completedFuture(n).thenCompose(() => (n === 0 ? completedFuture('end') : countDown(n - 1)));
    expect(countDown(MILLION).getNow()).toBe('end');
  });

  test('complete each other from their callbacks', () => {
    const head = new CompletableFuture();
    const tail = chainOn(head, (future) => {
      const next = new CompletableFuture();
      future.thenAccept((n) => next.complete(n + 1));
      return next;
    });
    head.complete(0);
    expect(tail.getNow()).toBe(MILLION);
  });

  test('hang on one source and meet in allOf', () => {
    const head = new CompletableFuture();
    const all = allOf(Array.from({ length: MILLION }, (_, at) => head.thenApply(() => at)));
    head.complete();
    expect(all.getNow().filter((value, at) => value === at)).toHaveLength(MILLION);
  });
});

test('stages on one source run in the order added, each with its own chain', () => {
  const source = new CompletableFuture();
  const order = [];
  const stages = ['a', 'b', 'c', 'd'].map((name) => source.thenRun(() => order.push(name)));
  stages[1].thenRun(() => order.push('b2'));
  stages[0].cancel();
  source.thenRun(() => order.push('e'));
  source.complete();
  expect(order).toEqual(['b', 'b2', 'c', 'd', 'e']);
});

test('a stage waits for the promise that its callback returns', async () => {
  const error = new Error('late');
  const source = completedFuture(1);
  expect(await source.thenApply(async (n) => n + 1).thenApply((n) => n * 10)).toBe(20);
  expect(await source.thenAccept(async () => 'dropped')).toBeUndefined();
  await expect(source.whenComplete(() => Promise.reject(error))).rejects.toBe(error);
});

test('a callback sees the async context of whoever added it', async () => {
  const storage = new AsyncLocalStorage();
  const shared = new CompletableFuture();
  const read = () => storage.getStore();
  const stages = [
    storage.run('one', () => shared.thenApply(read)),
    storage.run('two', () => shared.thenApplyAsync(read)),
  ];
  storage.run('completer', () => shared.complete());
  expect(await allOf(stages)).toEqual(['one', 'two']);
});

test('futures and promises mix', async () => {
  const twice = supplyAsync(() => 1);
  expect(from(twice)).toBe(twice);
  expect(await allOf(twice, Promise.resolve('two'), twice)).toEqual([1, 'two', 1]);
  expect(await twice.thenCombine(twice, (a, b) => a + b)).toBe(2);
  expect(await anyOf(new Promise(() => {}), from(Promise.resolve(3)))).toBe(3);
  expect(allOf().getNow()).toEqual([]);
  const cleanUp = vi.fn();
  await expect(failedFuture(undefined).finally(cleanUp)).rejects.toBeUndefined();
  expect(cleanUp).toHaveBeenCalledOnce();
  expect(await failedFuture('x').catch((error) => `${error}!`)).toBe('x!');
});

test('getNow and inspect show the state', () => {
  const future = new CompletableFuture();
  expect([future.getNow('absent'), inspect(future)]).toEqual(['absent', 'CompletableFuture { <pending> }']);
  future.complete(undefined);
  expect([future.getNow('absent'), inspect(future)]).toEqual([undefined, 'CompletableFuture { undefined }']);
});

describe('an error that loses', () => {
  const [second, third] = [new Error('second'), new Error('third')];

  test('is kept on the winner', async () => {
    const first = new Error('first');
    const failed = allOf(failedFuture(first), failedFuture(second), failedFuture(first));
    await expect(failed.whenComplete(() => Promise.reject(third))).rejects.toBe(first);
    expect(first.suppressed).toEqual([second, third]);
  });

  test('is kept on a timeout that cuts short the wait for the other inputs', async () => {
    const all = allOf(failedFuture(second), new CompletableFuture());
    await expect(all.thenApply(String).orTimeout(1)).rejects.toMatchObject({
      name: 'TimeoutError',
      suppressed: [second],
    });
  });

  test('becomes a warning where the winner cannot keep it', async () => {
    const warned = once(process, 'warning');
    await expect(allOf(failedFuture('text'), failedFuture(second))).rejects.toBe('text');
    expect((await warned)[0].message).toContain('second');
  });
});

describe('timeouts', () => {
  afterEach(() => vi.useRealTimers());

  test('the earliest wins, and completion clears the rest', async () => {
    vi.useFakeTimers();
    const future = new CompletableFuture().completeOnTimeout('late', 200).orTimeout(100).orTimeout(Infinity);
    vi.advanceTimersByTime(99);
    expect(future.isDone()).toBe(false);
    vi.advanceTimersByTime(1);
    expect(() => future.getNow()).toThrow(TimeoutError);
    expect(vi.getTimerCount()).toBe(0);
  });

  test.each([Number.NaN, '10', undefined, 2 ** 31])('%o is refused', (timeoutMs) => {
    expect(() => new CompletableFuture().orTimeout(timeoutMs)).toThrow(/timeoutMs must be a number up to/);
  });
});

test('wrong arguments throw at once', () => {
  const future = new CompletableFuture();
  expect(() => future.thenApply('render')).toThrow("A stage needs a function, but got 'render'");
  expect(() => future.thenApplyAsync(String, { submit() {} })).toThrow('Expected an executor and then a task name');
  expect(() => future.thenCombine(5, String)).toThrow('Expected a future or a promise, but got 5');
  expect(() => allOf(future, null)).toThrow('Expected a future or a promise, but got null');
  expect(() => supplyAsync()).toThrow('Expected an executor');
});
