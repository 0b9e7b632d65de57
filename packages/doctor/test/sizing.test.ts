import { setTimeout as sleep } from 'node:timers/promises';
import { childProcesses } from '@threadwright/process';
import { expect, test } from 'vitest';
import { adviseSize, sizeFor } from '../src/index.js';
import { during, openAsyncPool, openPool } from './support.js';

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

test('for child processes it says that waiting was not measured', async () => {
  const advice = await measure(openPool({ threadFactory: childProcesses() }), 'nap', 5);
  expect(advice).toMatchObject({
    threads: 5,
    waitMs: undefined,
    explanation: expect.stringContaining('could not be measured'),
  });
});

test('an idle pool gets no advice', async () => {
  await expect(adviseSize(openPool(), { durationMs: 10 })).rejects.toThrow(/finished no task/);
});
