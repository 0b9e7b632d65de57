import { execFileSync } from 'node:child_process';
import { firstValueFrom, take } from 'rxjs';
import { expect, test, vi } from 'vitest';
import { poolEvents, poolStats } from '../src/index.js';
import { collect, setUp } from './harness.js';

test("poolEvents tells a pool's life, and then completes", async () => {
  const { pool } = setUp({ corePoolSize: 1 });
  const collected = collect(poolEvents(pool));
  await pool.prestartAllCoreThreads();
  await expect(pool.submit('work', 'fail')).rejects.toThrow();
  await pool.close();
  const events = await collected;
  expect(events).toMatchObject([
    { type: 'thread-started', thread: { name: 'rx-1' } },
    { type: 'submitted', task: { name: 'work' } },
    { type: 'started', task: { name: 'work' }, thread: { name: 'rx-1' } },
    { type: 'ended', status: 'failed', error: new RangeError('task failed') },
    { type: 'shutdown' },
    { type: 'thread-exited', reason: 'shutdown' },
    { type: 'terminated' },
  ]);
  expect(await collect(poolEvents(pool))).toEqual([]);
});

test('poolEvents gives only the types asked for', async () => {
  const { pool } = setUp();
  const events = collect(poolEvents(pool, 'rejected'));
  pool.use({ onShutdown: () => void pool.submit('work', 1).catch(String) });
  await pool.close();
  expect(await events).toMatchObject([{ type: 'rejected', reason: 'shutdown' }]);
});

test('unsubscribing detaches the plugin', async () => {
  const { pool } = setUp();
  const use = vi.spyOn(pool, 'use');
  const first = firstValueFrom(poolEvents(pool, 'submitted'));
  const onSubmit = vi.spyOn(use.mock.calls[0][0], 'onSubmit');
  await Promise.all([pool.submit('work', 1), pool.submit('work', 2), first]);
  expect(onSubmit).toHaveBeenCalledOnce();
});

test('poolStats samples at once, at each interval and at the end', async () => {
  const { pool } = setUp();
  expect(await collect(poolStats(pool, 1).pipe(take(3)))).toHaveLength(3);
  const samples = collect(poolStats(pool, 1e9));
  await pool.submit('work', 1);
  await pool.close();
  expect(await samples).toMatchObject([{ completedTaskCount: 0 }, { completedTaskCount: 1, poolSize: 0 }]);
  expect(await collect(poolStats(pool))).toHaveLength(1);
});

test('watching an idle pool does not keep the process alive', () => {
  const program = `
    const { AsyncPoolExecutor } = require('@threadwright/core');
    require('@threadwright/rxjs').poolStats(new AsyncPoolExecutor({ maximumPoolSize: 1 }), 1e9).subscribe(() => console.log('sample'));`;
  const options = { cwd: new URL('..', import.meta.url), encoding: 'utf8', timeout: 50_000 };
  expect(execFileSync(process.execPath, ['-e', program], options)).toBe('sample\n');
});

test('wrong arguments are named', () => {
  const { pool } = setUp();
  expect(() => poolEvents(pool, 'end')).toThrow(/event type must be one of submitted, .* but is "end"/);
  expect(() => poolStats(pool, 0)).toThrow('intervalMs must be a number from 1');
  expect(() => poolStats()).toThrow('must be a pool');
});
