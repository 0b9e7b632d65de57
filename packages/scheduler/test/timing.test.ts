import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { AsyncPoolExecutor } from '@threadwright/core';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Scheduler } from '../src/index.js';
import { advance, turn, until, useFakeClock } from './support.js';

let pool: AsyncPoolExecutor;
let scheduler: Scheduler<AsyncPoolExecutor>;
let starts: number[];
let reports: unknown[];

beforeEach(() => {
  useFakeClock();
  [starts, reports] = [[], []];
  pool = new AsyncPoolExecutor({ maximumPoolSize: 1, onUncaughtError: (...report) => reports.push(report) });
  scheduler = new Scheduler(pool);
});
afterEach(() => {
  scheduler.shutdownNow();
  pool.shutdownNow();
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const note = () => starts.push(performance.now());
const lasting =
  (...durations) =>
  () =>
    sleep(durations[note() - 1] ?? 10);

async function pass(totalMs) {
  for (let passed = 0; passed < totalMs; passed += 10) await advance(10);
}

describe('a fixed rate', () => {
  test('does not drift, though each timer is rounded up', async () => {
    scheduler.scheduleAtFixedRate(note, { periodMs: 10.25 });
    await pass(4110);
    expect(starts).toEqual(Array.from({ length: 401 }, (_, run) => Math.ceil(run * 10.25)));
  });

  test('skips and counts the runs that a long run covered', async () => {
    const job = scheduler.scheduleAtFixedRate(lasting(450), { periodMs: 100 });
    await pass(620);
    // The fake clock takes 1 ms over an immediate that a timer sets.
    expect(starts).toEqual([0, 451, 500, 600]);
    expect(job).toMatchObject({ runCount: 4, missedCount: 3, failedCount: 0, remainingMs: 80 });
  });

  test('skips the runs that a stall of the event loop covered', async () => {
    const job = scheduler.scheduleAtFixedRate(note, { initialDelayMs: 100, periodMs: 100 });
    const { now } = performance;
    vi.spyOn(performance, 'now').mockImplementation(() => now.call(performance) + 5050);
    await pass(160);
    expect(starts).toEqual([5150, 5200]);
    expect(job.missedCount).toBe(50);
  });

  test('runs once after a long wait for a thread', async () => {
    pool.execute(() => sleep(350));
    const job = scheduler.scheduleAtFixedRate(note, { periodMs: 100 });
    await pass(410);
    expect([starts, job.missedCount]).toEqual([[350, 400], 3]);
  });
});

test.each([
  ['scheduleAtFixedRate', { periodMs: 100 }],
  ['scheduleWithFixedDelay', { delayMs: 100 }],
])('%s reports a failure and goes on', async (method, options) => {
  const error = new Error('failed');
  const refresh = () => {
    if (note() < 3) throw error;
  };
  const job = scheduler[method](refresh, options);
  await pass(310);
  expect(starts).toEqual([0, 100, 200, 300]);
  expect(reports).toEqual(Array(2).fill([error, { poolName: pool.name, taskName: 'refresh' }]));
  expect([job.failedCount, job.isCancelled()]).toEqual([2, false]);
});

test('a closure that outlives its timeout and its grace is not overlapped', async () => {
  pool = new AsyncPoolExecutor({ interruptGraceMs: 1, onUncaughtError() {} });
  scheduler = new Scheduler(pool);
  let ends = 0;
  pool.use({ afterExecute: () => ends++ });
  scheduler.scheduleAtFixedRate(lasting(250), { periodMs: 100, timeoutMs: 1 });
  await advance(0);
  await until(() => ends === 1);
  await pass(260);
  expect(starts).toEqual([0, 251]);
});

test('a periodic task can cancel itself', async () => {
  const job = scheduler.scheduleAtFixedRate(() => note() === 2 && reports.push(job.cancel(), job.cancel()), {
    periodMs: 10,
  });
  await pass(50);
  expect([starts, reports, scheduler.pendingCount]).toEqual([[0, 10], [true, false], 0]);
});

test('a change of the wall clock changes nothing', async () => {
  scheduler.scheduleAtFixedRate(note, { initialDelayMs: 100, periodMs: 100 });
  for (const jumpMs of [86_400_000, -172_800_000]) {
    vi.setSystemTime(Date.now() + jumpMs);
    await pass(100);
  }
  expect(starts).toEqual([100, 200]);
});

test('a delay may be longer than a timer can be', async () => {
  const delayMs = 3 * 2 ** 31;
  scheduler.schedule(note, { delayMs });
  await advance(delayMs - 1);
  expect(starts).toEqual([]);
  await advance(1);
  expect(starts).toEqual([delayMs]);
});

test('tasks share one timer, leave when cancelled, and start in order of time and then of scheduling', async () => {
  const plans = fc.array(fc.record({ delayMs: fc.nat(20), cancels: fc.option(fc.nat(), { freq: 2 }) }), {
    minLength: 1,
    maxLength: 60,
    size: 'max',
  });
  const property = fc.asyncProperty(plans, async (plan) => {
    const [order, futures, kept] = [[], [], new Set(plan.keys())];
    for (const [id, { delayMs, cancels }] of plan.entries()) {
      futures.push(scheduler.schedule(() => order.push(id), { delayMs }));
      if (cancels !== null) expect(futures[cancels % (id + 1)].cancel()).toBe(kept.delete(cancels % (id + 1)));
    }
    expect([scheduler.pendingCount, vi.getTimerCount()]).toEqual([kept.size, Math.min(1, kept.size)]);
    await advance(20);
    await Promise.allSettled(futures);
    expect(order).toEqual([...kept].sort((a, b) => plan[a].delayMs - plan[b].delayMs));
  });
  await fc.assert(property, { seed: 13, numRuns: 100 });
});

test('many tasks that are due together let the event loop turn', async () => {
  vi.useRealTimers();
  const futures = Array.from({ length: 5000 }, () => scheduler.schedule(note, { delayMs: 0 }));
  await turn();
  expect(scheduler.pendingCount).toBeGreaterThan(0);
  await Promise.all(futures);
  expect(starts).toHaveLength(5000);
});

test.each(['start', 'are cancelled'])('a busy pool is given more tasks as the earlier ones %s', async (how) => {
  vi.useRealTimers();
  const blocker = pool.submit(({ signal }) => once(signal, 'abort'));
  const futures = Array.from({ length: 16_400 }, () => scheduler.schedule(note, { delayMs: 0 }));
  await until(() => pool.stats().queueSize >= 16_384);
  await turn();
  expect(scheduler.pendingCount).toBe(16);
  if (how === 'start') blocker.cancel();
  else for (const future of futures.slice(0, 16)) future.cancel();
  await until(() => scheduler.pendingCount === 0);
});

test('each run sees the async context of the call that scheduled it', async () => {
  const storage = new AsyncLocalStorage();
  const read = () => reports.push(storage.getStore());
  storage.run('once', () => scheduler.schedule(read, { delayMs: 5 }));
  storage.run('again', () => scheduler.scheduleWithFixedDelay(read, { initialDelayMs: 5, delayMs: 10 }));
  await pass(20);
  expect(reports).toEqual(['once', 'again', 'again']);
});
