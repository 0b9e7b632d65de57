import { createRequire } from 'node:module';
import {
  AsyncPoolExecutor,
  CancellationError,
  futureState,
  ThreadPoolExecutor,
  TimeoutError,
} from '@threadwright/core';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { CompletableFuture } from '../src/index.js';

const { allOf, anyOf, completedFuture, failedFuture, from, runAsync, supplyAsync } = CompletableFuture;
const Required = createRequire(import.meta.url)('@threadwright/future').CompletableFuture;

let pool: ThreadPoolExecutor;
beforeEach(() => {
  // A thread is never replaced, so a later task finishes only if the one before it really stopped.
  const tasks = new URL('./fixtures/tasks.mjs', import.meta.url);
  pool = new ThreadPoolExecutor({ tasks, name: 'stages', maximumPoolSize: 1, interruptGraceMs: Infinity });
});
afterEach(async () => {
  pool.shutdownNow();
  await pool.close();
});

function newGate() {
  const cells = new Int32Array(new SharedArrayBuffer(8));
  return { cells, started: () => Atomics.waitAsync(cells, 0, 0).value, open: () => Atomics.store(cells, 1, 1) };
}

async function holding() {
  const gate = newGate();
  const task = supplyAsync(pool, 'hold', gate.cells);
  await gate.started();
  return { gate, task };
}

const expectThreadFreed = () => expect(pool.submit('double', 1)).resolves.toBe(2);

describe('named tasks', () => {
  test('each kind of stage gets its input and gives its result', async () => {
    const [two, failed] = [supplyAsync(pool, 'double', 1), failedFuture(new Error('broken'))];
    const never = new CompletableFuture();
    const results = await allOf(
      two.thenApplyAsync(pool, 'double').thenComposeAsync(pool, 'double'),
      two.thenApplyAsync(pool, 'threadName'),
      two.thenCombineAsync(Promise.resolve(3), pool, 'add'),
      never.applyToEitherAsync(two, pool, 'double'),
      two.handleAsync(pool, 'echo'),
      two.whenCompleteAsync(pool, 'echo'),
      failed.handleAsync(pool, 'echo').thenApply(({ status, reason }) => `${status} ${reason.message}`),
      failed.exceptionallyAsync(pool, 'messageOf'),
      failed.exceptionallyComposeAsync(pool, 'messageOf'),
    );
    const handled = { status: 'fulfilled', value: 2 };
    expect(results).toEqual([8, 'stages-1', 5, 4, handled, 2, 'rejected broken', 'broken', 'broken']);
  });

  test('stages without a result run their task', async () => {
    const two = completedFuture(2);
    const results = await allOf(
      runAsync(pool, 'double', 1),
      two.thenAcceptAsync(pool, 'double'),
      two.thenRunAsync(pool, 'threadName'),
      two.thenAcceptBothAsync(two, pool, 'add'),
      two.runAfterBothAsync(two, pool, 'threadName'),
      two.acceptEitherAsync(two, pool, 'double'),
      two.runAfterEitherAsync(two, pool, 'threadName'),
    );
    expect(results).toEqual(Array(7).fill(undefined));
    expect(pool.stats().completedTaskCount).toBe(7);
  });

  test("a task's error is not wrapped, and later tasks are skipped", async () => {
    const error = await supplyAsync(pool, 'fail')
      .thenApplyAsync(pool, 'double')
      .exceptionally((thrown) => thrown);
    expect(error).toBeInstanceOf(RangeError);
    expect(error.code).toBe('E_TASK');
    expect(pool.stats().taskCount).toBe(1);
  });

  test('options reach the task', async () => {
    const buffer = new ArrayBuffer(8);
    expect(await completedFuture(buffer).thenApplyAsync(pool, 'lengthOf', { transfer: (input) => [input] })).toBe(8);
    expect(buffer.byteLength).toBe(0);
    await expect(supplyAsync(pool, 'hold', newGate().cells, { timeoutMs: 5 })).rejects.toThrow(TimeoutError);
  });
});

describe('a running task stops', () => {
  test.each([
    ['is cancelled', (task) => task.cancel()],
    ['times out', (task) => expect(task.orTimeout(1)).rejects.toThrow(TimeoutError)],
    ['falls back', (task) => task.completeOnTimeout('fallback', 1)],
    ['loses the end of its chain', (task) => task.thenApply(String).thenApplyAsync(pool, 'echo').cancel()],
    [
      'loses the stage that composed it',
      (task) =>
        completedFuture()
          .thenCompose(() => task)
          .cancel(),
    ],
    ['loses its allOf', (task) => allOf(new CompletableFuture(), task).cancel()],
    ['loses its anyOf', (task) => anyOf(task, task).cancel()],
    ['loses a stage from the CommonJS copy', (task) => Required.from(task).thenApply(String).cancel()],
    [
      'loses the last of its branches',
      (task) => [task.thenApply(String).thenApply(String), task.thenRun(String)].map((end) => end.cancel()),
    ],
  ])('when its future %s', async (_, end) => {
    const { task } = await holding();
    await end(task);
    await expectThreadFreed();
    expect(task.isDone()).toBe(true);
  });

  test('and the clean-up stages in between still run', async () => {
    const { task } = await holding();
    const cleanUp = vi.fn();
    task.whenComplete(cleanUp).whenCompleteAsync(pool, 'echo').thenApply(String).cancel();
    await expectThreadFreed();
    await pool.close();
    expect(pool.stats()).toMatchObject({ completedTaskCount: 3, failedTaskCount: 1 });
    expect(cleanUp).toHaveBeenCalledExactlyOnceWith(undefined, expect.any(CancellationError));
    expect(task.isCancelled()).toBe(true);
  });
});

describe('a running task goes on', () => {
  test.each([
    ['another branch', (task) => task.thenApply(String)],
    ['an await', (task) => task.then(String)],
    ['a stage from the CommonJS copy', (task) => Required.allOf(task).thenApply(String)],
  ])('while %s needs it', async (_, need) => {
    const { gate, task } = await holding();
    const live = need(task);
    task.thenApply(String).thenApply(String).cancel();
    await expect(task.thenApply(String).orTimeout(1)).rejects.toThrow(TimeoutError);
    gate.open();
    expect(await live).toBe('released');
  });

  test('while a branch needs it again', async () => {
    const { gate, task } = await holding();
    const [revived, other] = [task.thenApplyAsync(pool, 'echo'), task.thenApply(String)];
    revived.thenApply(String).cancel();
    const live = revived.thenApply(String);
    other.cancel();
    gate.open();
    expect(await live).toBe('released');
  });

  test("while another future made from the pool's own needs it", async () => {
    const gate = newGate();
    const submitted = pool.submit('hold', gate.cells);
    const [first, second] = [from(submitted), Required.from(submitted)];
    first.cancel();
    gate.open();
    expect(await second).toBe('released');
  });

  test('when it loses a race', async () => {
    const { gate, task } = await holding();
    expect(await anyOf(task, Promise.resolve('winner'))).toBe('winner');
    gate.open();
    expect(await task).toBe('released');
  });
});

test('a queued task leaves the queue when its future is cancelled', async () => {
  await holding();
  const queued = from(pool.submit('double', 1));
  expect(pool.stats().queueSize).toBe(1);
  queued.cancel();
  expect(pool.stats().queueSize).toBe(0);
});

test('an abandoned chain starts no work, and leaves a hand-made source alone', async () => {
  const source = new CompletableFuture();
  const [plain, onPool] = [source.thenApply(String), source.thenApplyAsync(pool, 'double')];
  const composed = source.thenCompose(() => supplyAsync(pool, 'hold', newGate().cells));
  allOf(plain, onPool, composed).cancel();
  expect(source.complete(1)).toBe(true);
  expect(plain.getNow()).toBe('1');
  expect(onPool.isCancelled()).toBe(true);
  await expect(composed).rejects.toThrow(CancellationError);
});

describe('closures', () => {
  test('a returned future does not hold a place in the pool', async () => {
    await using io = new AsyncPoolExecutor({ maximumPoolSize: 1 });
    const nested = supplyAsync(io, () => 1).thenComposeAsync(io, (n) => supplyAsync(io, async () => n + 1));
    expect(await nested).toBe(2);
  });

  test('cancelling aborts the signal', async () => {
    await using io = new AsyncPoolExecutor({ maximumPoolSize: 1 });
    const started = new CompletableFuture();
    const stage = completedFuture(1).thenApplyAsync(io, (_, { signal }) => {
      started.complete(signal);
      return new Promise((resolve) => signal.addEventListener('abort', resolve));
    });
    const signal = await started;
    stage.cancel();
    expect(signal.aborted).toBe(true);
  });
});

describe("the pool's options and controls", () => {
  const later = () => CompletableFuture.delayedExecutor(1, pool);

  test.each([
    ['its own task', (cells) => supplyAsync(pool, 'hold', cells)],
    ['a task further up', (cells) => supplyAsync(pool, 'hold', cells).thenApplyAsync(pool, 'echo')],
    ["a pool's future", (cells) => from(pool.submit('hold', cells))],
    ['a delayed task', (cells) => supplyAsync(later(), 'hold', cells)],
  ])('cancel(false) leaves %s to finish', async (_, start) => {
    const gate = newGate();
    const future = start(gate.cells);
    await gate.started();
    expect(future.cancel(false)).toBe(true);
    await expect(future).rejects.toBeInstanceOf(CancellationError);
    gate.open();
    await pool.whenIdle();
    expect(gate.cells[0]).toBe(2);
  });

  test('callbacks, progress and keys reach the task of every kind of stage', async () => {
    const [heard, keys] = [[], []];
    pool.use({ onSubmit: ({ parent, orderKey, threadKey }) => void (parent ?? keys.push([orderKey, threadKey])) });
    const options = {
      callbacks: { next: (n) => n + 1 },
      onProgress: (n) => heard.push(n),
      orderKey: 'a',
      threadKey: 1,
    };
    const chain = supplyAsync(pool, 'ask', 0, options).thenApplyAsync(pool, 'ask', options);
    expect(await chain.thenApplyAsync(later(), 'ask', options)).toBe(14);
    expect([heard, keys]).toEqual([[0, 2, 6], Array(3).fill(['a', 1])]);
  });

  test('cancelQueued cancels a stage whose task has not started', async () => {
    pool.pause();
    const future = supplyAsync(pool, 'double', 1);
    pool.cancelQueued();
    await expect(future).rejects.toBeInstanceOf(CancellationError);
    expect(future.state()).toBe('cancelled');
  });

  test("core's futureState refuses a CompletableFuture, which has state()", () => {
    expect(() => futureState(completedFuture(1))).toThrow("a future from a pool's submit");
  });
});
