import { AsyncPoolExecutor } from '@threadwright/core';
import { catchError, firstValueFrom, of, Subject, take } from 'rxjs';
import { describe, expect, test } from 'vitest';
import { fromStream, fromTask } from '../src/index.js';
import { CLEANED_UP, STARTED } from './fixtures/flags.mjs';
import { collect, setUp } from './harness.js';

describe('fromTask', () => {
  test('submits once for each subscription, and not before', async () => {
    const { pool } = setUp();
    const task = fromTask(pool, 'work', 1);
    expect(pool.stats().taskCount).toBe(0);
    expect([await collect(task), await collect(task)]).toEqual([[1], [1]]);
    expect(pool.stats().taskCount).toBe(2);
  });

  test("fails with the task's own error", async () => {
    await expect(collect(fromTask(setUp().pool, 'work', 'fail'))).rejects.toThrow(RangeError);
  });

  test('unsubscribing dequeues or interrupts, quietly', async () => {
    const { pool, raised } = setUp({ corePoolSize: 1 });
    const running = fromTask(pool, 'work', 'hold').subscribe();
    await raised(STARTED);
    fromTask(pool, 'work', 1).subscribe().unsubscribe();
    expect(pool.stats().queueSize).toBe(0);
    running.unsubscribe();
    await pool.close();
    expect(pool.stats()).toMatchObject({ completedTaskCount: 1, uncaughtErrorCount: 0 });
  });

  test('a failure that was too late for its subscriber goes to onUncaughtError', async () => {
    const uncaught = new Subject();
    const { pool } = setUp({ onUncaughtError: (error) => uncaught.next(error) });
    const subscription = fromTask(pool, 'work', 'fail').subscribe();
    pool.use({ afterExecute: () => subscription.unsubscribe() });
    expect(await firstValueFrom(uncaught)).toEqual(new RangeError('task failed'));
  });

  test('takes a closure', async () => {
    await using io = new AsyncPoolExecutor({ maximumPoolSize: 1 });
    expect(await collect(fromTask(io, async ({ signal }) => signal.aborted))).toEqual([false]);
  });
});

describe('fromStream', () => {
  test('runs the generator for each subscription, and emits its values before its error', async () => {
    const { pool } = setUp();
    const values = fromStream(pool, 'each', [1, 2]);
    expect(pool.stats().taskCount).toBe(0);
    expect(await Promise.all([collect(values), collect(values)])).toEqual([
      [1, 2],
      [1, 2],
    ]);
    const failed = fromStream(pool, 'each', [1, 2, 'fail']).pipe(catchError((error) => of(error.message)));
    expect(await collect(failed)).toEqual([1, 2, 'task failed']);
  });

  test("unsubscribing runs an endless generator's finally", async () => {
    const { pool, raised } = setUp();
    expect(await collect(fromStream(pool, 'forever').pipe(take(3)))).toEqual([0, 1, 2]);
    await raised(CLEANED_UP);
  });

  test('unsubscribing interrupts a generator between two values', async () => {
    const { pool, raised } = setUp();
    const subscription = fromStream(pool, 'each', ['hold']).subscribe();
    await raised(STARTED);
    subscription.unsubscribe();
    await raised(CLEANED_UP);
    await pool.close();
    expect(pool.stats().uncaughtErrorCount).toBe(0);
  });

  test('a clean-up that fails goes to onUncaughtError', async () => {
    const uncaught = new Subject();
    const { pool } = setUp({ onUncaughtError: (error) => uncaught.next(error) });
    fromStream(pool, 'forever', 'clean-up failed').pipe(take(1)).subscribe();
    expect((await firstValueFrom(uncaught)).message).toBe('clean-up failed');
  });
});
