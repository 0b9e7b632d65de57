import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { workerThreads } from '@threadwright/core';
import { childProcesses } from '@threadwright/process';
import { describe, expect, test } from 'vitest';
import { adviseSize, sizeFor } from '../src/index.js';
import { during, hold, openAsyncPool, openPool } from './support.js';

async function measure(pool, name, ms) {
  await pool.submit(name, ms);
  const load = () => pool.invokeAll(name, Array(6).fill(ms));
  return during(load, (options) => adviseSize(pool, { ...options, cpus: 4, latencyTargetMs: 10_000 }));
}

test.each([
  [
    { computeMs: 10, cpus: 4, latencyTargetMs: 110 },
    { threads: 5, queueCapacity: 40, tasksPerSecond: 400 },
  ],
  [
    { computeMs: 10, waitMs: 90, cpus: 4, latencyTargetMs: 600 },
    { threads: 40, queueCapacity: 200, tasksPerSecond: 400 },
  ],
  [
    { computeMs: 10, slowTaskMs: 500, cpus: 1, latencyTargetMs: 100 },
    { threads: 2, queueCapacity: 0, tasksPerSecond: 100 },
  ],
])('sizeFor(%j)', (workload, size) => {
  expect(sizeFor(workload)).toEqual(size);
});

test('sizeFor refuses what it cannot work with', () => {
  expect(() => sizeFor({})).toThrow(/computeMs must be a finite number above 0/);
  expect(() => sizeFor({ computeMs: 1, waitMs: -1 })).toThrow(/waitMs must be/);
});

test('tasks that compute get N + 1 threads', async () => {
  const advice = await measure(openPool(), 'compute', 50);
  expect(advice).toMatchObject({ threads: 5, taskCount: 6 });
  expect(advice.computeMs).toBeGreaterThan(10 * advice.waitMs);
  expect(advice.queueCapacity).toBe(Math.floor((10_000 - advice.slowTaskMs) * (4 / advice.computeMs)));
  expect(String(advice)).toMatch(/Threads: 5, from N \+ 1.*starting point for a load test/s);
});

test('tasks that wait get more', async () => {
  const advice = await measure(openPool(), 'nap', 100);
  expect(advice.waitMs).toBeGreaterThan(advice.computeMs);
  expect(advice.threads).toBe(Math.round(4 * (1 + advice.waitMs / advice.computeMs)));
});

test('closures are sized for one event loop', async () => {
  const pool = openAsyncPool({ corePoolSize: 8 });
  const load = () => pool.invokeAll(Array(32).fill(() => sleep(100)));
  const advice = await during(load, (options) => adviseSize(pool, options));
  expect(advice).toMatchObject({ cpus: 1, taskCount: 32 });
  expect(advice.waitMs).toBeGreaterThan(advice.computeMs);
});

// Only Linux says how long a thread has waited for a CPU.
describe.runIf(process.platform === 'linux').each([
  ['worker threads', workerThreads],
  ['child processes', childProcesses],
])('in %s', (_, factory) => {
  test('waiting for a CPU is neither compute nor wait', async () => {
    const threads = 3 * availableParallelism();
    const pool = openPool({ threadFactory: factory(), corePoolSize: threads });
    await pool.prestartAllCoreThreads();
    const start = performance.now();
    const load = () => pool.invokeAll('compute', Array(8 * threads).fill(50));
    const advice = await during(load, (options) => adviseSize(pool, options));
    const realPerSecond = (1000 * advice.taskCount) / (performance.now() - start);
    expect(advice.tasksPerSecond).toBeGreaterThan(0.8 * realPerSecond);
    expect(advice.threads).toBeLessThan(threads);
    expect(advice.explanation).toContain('stood in line for a CPU');
  });

  test('a blocking call is a wait', async () => {
    const advice = await measure(openPool({ threadFactory: factory() }), 'blockFor', 100);
    expect(advice.waitMs).toBeGreaterThan(advice.computeMs);
  });
});

test('failed tasks do not count, and where most fail there is no advice', async () => {
  const pool = openPool();
  const adviseOn = (failures, successes) => {
    const names = [...Array(failures).fill('fail'), ...Array(successes).fill('echo')];
    const load = () => Promise.allSettled(names.map((name) => pool.submit(name)));
    return during(load, (options) => adviseSize(pool, options));
  };
  await expect(adviseOn(10, 0)).rejects.toThrow('had 10 of 10 tasks fail');
  await expect(adviseOn(10, 1)).rejects.toThrow('had 10 of 11 tasks fail');
  expect(await adviseOn(2, 3)).toMatchObject({ taskCount: 3, explanation: expect.stringContaining('only rough') });
});

test('an idle pool is told to add load, and a hung one to take a dump', async () => {
  const pool = openPool();
  await expect(adviseSize(pool, { durationMs: 10 })).rejects.toThrow(/finished no task.*under load/);
  await hold(pool);
  await expect(adviseSize(pool, { durationMs: 10 })).rejects.toThrow(/finished no task.*thread dump/);
});
