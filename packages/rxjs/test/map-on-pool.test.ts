import { AsyncLocalStorage } from 'node:async_hooks';
import { AsyncPoolExecutor, RejectedExecutionError } from '@threadwright/core';
import { ArrayQueue } from '@threadwright/queues';
import { catchError, concat, firstValueFrom, map, NEVER, of, range, Subject, tap } from 'rxjs';
import { describe, expect, test } from 'vitest';
import { BufferOverflowError, mapOnPool } from '../src/index.js';
import { CLEANED_UP, STARTED } from './fixtures/flags.mjs';
import { collect, setUp } from './harness.js';

test('a large burst goes through a small queue in order, with nothing refused', async () => {
  const { pool } = setUp({ queue: new ArrayQueue(8) });
  const results = await collect(range(20_000).pipe(mapOnPool(pool, 'work')));
  expect(results).toEqual(Array.from({ length: 20_000 }, (_, n) => n));
  expect(pool.stats().rejectedCount).toBe(0);
});

test('each subscription runs by itself, on any values or none', async () => {
  const operator = mapOnPool(setUp().pool, 'work', { ahead: 1 });
  const source = of(undefined, null, 0, undefined).pipe(operator);
  const expected = [undefined, null, 0, undefined];
  expect(await Promise.all([source, source, of().pipe(operator)].map(collect))).toEqual([expected, expected, []]);
});

test('a value that finds room is copied as it is emitted', async () => {
  const reused = { n: 0 };
  const source = range(3).pipe(map((n) => Object.assign(reused, { n })));
  expect(await collect(source.pipe(mapOnPool(setUp().pool, 'work')))).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }]);
});

test("every task sees the subscriber's async context, whether or not its value waited", async () => {
  await using io = new AsyncPoolExecutor({ maximumPoolSize: 1 });
  const storage = new AsyncLocalStorage();
  const source = new Subject();
  const stores = source.pipe(mapOnPool(io, async () => storage.getStore(), { ahead: 1 }));
  const results = storage.run('subscriber', () => collect(stores));
  for (const emitter of ['first', 'second']) storage.run(emitter, () => source.next(0));
  source.complete();
  expect(await results).toEqual(['subscriber', 'subscriber']);
});

test('results wait for a slow one before them', async () => {
  const { pool, open } = setUp();
  pool.use({ afterExecute: open });
  expect(await collect(of('hold', 'quick').pipe(mapOnPool(pool, 'work')))).toEqual(['hold', 'quick']);
});

test('unordered results overtake a slow one', async () => {
  const { pool, open } = setUp();
  const results = of('hold', 'quick').pipe(mapOnPool(pool, 'work', { ordered: false }), tap(open));
  expect(await collect(results)).toEqual(['quick', 'hold']);
});

test.each([true, false])('a result is emitted while the source is quiet (ordered: %s)', async (ordered) => {
  expect(await firstValueFrom(concat(of(1), NEVER).pipe(mapOnPool(setUp().pool, 'work', { ordered })))).toBe(1);
});

test("a task's error follows the results before it, unless outcomes are settled", async () => {
  const { pool } = setUp();
  const source = of(1, 'fail', 3);
  const failed = source.pipe(
    mapOnPool(pool, 'work'),
    catchError((error) => of(error)),
  );
  expect(await collect(failed)).toEqual([1, new RangeError('task failed')]);
  expect(await collect(source.pipe(mapOnPool(pool, 'work', { settled: true })))).toEqual([
    { input: 1, status: 'fulfilled', value: 1 },
    { input: 'fail', status: 'rejected', reason: new RangeError('task failed') },
    { input: 3, status: 'fulfilled', value: 3 },
  ]);
});

test.each([
  ['unsubscribing', (subscription) => subscription.unsubscribe(), []],
  ["the source's error", (_, source) => source.error('broken'), ['broken']],
])('%s interrupts the running task and drops the rest', async (_, end, expected) => {
  const { pool, raised } = setUp({ corePoolSize: 1 });
  const source = new Subject();
  const seen = [];
  const note = (value) => seen.push(value);
  const subscription = source.pipe(mapOnPool(pool, 'work', { ahead: 2 })).subscribe({ next: note, error: note });
  for (const value of ['hold', 'queued', 'buffered']) source.next(value);
  await raised(STARTED);
  end(subscription, source);
  await raised(CLEANED_UP);
  await pool.close();
  expect(source.observed).toBe(false);
  expect(seen).toEqual(expected);
  expect(pool.stats()).toMatchObject({ completedTaskCount: 1, uncaughtErrorCount: 0 });
});

test('a pool that is shut down fails the stream', async () => {
  const { pool } = setUp();
  pool.shutdown();
  await expect(collect(of(1).pipe(mapOnPool(pool, 'work')))).rejects.toThrow(RejectedExecutionError);
});

describe('a full buffer', () => {
  test('is an error by default, which stops the source', async () => {
    let emitted = 0;
    const source = range(1e9).pipe(tap(() => emitted++));
    const results = collect(source.pipe(mapOnPool(setUp().pool, 'work', { ahead: 2, bufferSize: 3 })));
    await expect(results).rejects.toThrow(BufferOverflowError);
    await expect(results).rejects.toThrow('too fast for pool rx: its buffer of 3 values is full');
    expect(emitted).toBe(6);
  });

  test.each([
    ['drop-newest', 2, [0, 1, 2, 3], [4, 5, 6]],
    ['drop-oldest', 2, [0, 1, 5, 6], [2, 3, 4]],
    ['drop-oldest', 0, [0, 1], [2, 3, 4, 5, 6]],
  ])('with %s and a size of %i keeps %j', async (overflow, bufferSize, kept, lost) => {
    const dropped = [];
    const options = { ahead: 2, bufferSize, overflow, onDrop: (value) => dropped.push(value) };
    expect(await collect(range(7).pipe(mapOnPool(setUp().pool, 'work', options)))).toEqual(kept);
    expect(dropped).toEqual(lost);
  });

  test('has room again by the time that a result is emitted', async () => {
    const source = new Subject();
    const operator = mapOnPool(setUp().pool, 'work', { ahead: 1, bufferSize: 0 });
    const results = collect(
      source.pipe(
        operator,
        tap((n) => (n < 3 ? source.next(n + 1) : source.complete())),
      ),
    );
    source.next(0);
    expect(await results).toEqual([0, 1, 2, 3]);
  });
});

test('a closure runs on an AsyncPoolExecutor', async () => {
  await using io = new AsyncPoolExecutor({ maximumPoolSize: 2 });
  expect(await collect(range(4).pipe(mapOnPool(io, async (n) => n * 2)))).toEqual([0, 2, 4, 6]);
});

test('wrong arguments are named', async () => {
  const { pool } = setUp();
  expect(() => mapOnPool('work', pool)).toThrow('must be a pool that has map(), but is "work"');
  expect(() => mapOnPool(pool, 'work', 4)).toThrow('The options must be an object, but is 4');
  expect(() => mapOnPool(pool, 'work', { bufferSize: -1 })).toThrow('bufferSize must be');
  expect(() => mapOnPool(pool, 'work', { overflow: 'drop' })).toThrow('one of error, drop-newest, drop-oldest');
  expect(() => mapOnPool(pool, 'work', { onDrop: true })).toThrow('onDrop must be a function');
  await expect(collect(of(1).pipe(mapOnPool(pool, 'work', { ahead: 0 })))).rejects.toThrow('ahead');
  await expect(collect(of(1).pipe(mapOnPool(pool, 'work', { concurrency: 2 })))).rejects.toThrow('concurrency');
});
