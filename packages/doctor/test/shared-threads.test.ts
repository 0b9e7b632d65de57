import { workerThreads } from '@threadwright/core';
import { childProcesses } from '@threadwright/process';
import { ArrayQueue, SynchronousQueue } from '@threadwright/queues';
import { describe, expect, test } from 'vitest';
import { adviseSize, diagnose, threadDump } from '../src/index.js';
import { beforeEachSample, during, hold, ignore, openPool, until } from './support.js';

const IMPATIENT = { durationMs: 50, stalledAfterMs: 1 };
const codesOf = (findings) => findings.map(({ code }) => code);
const runningIn = (pool) => pool.threads().flatMap(({ tasks }) => tasks);

async function occupy(pool, options = {}) {
  const before = runningIn(pool).length;
  pool.execute('awaitInterrupt', undefined, options);
  await until(() => runningIn(pool).length > before);
}

describe('several tasks on a thread', () => {
  test.each([workerThreads, childProcesses])(
    'a dump has each, with its own age and its parent (%o)',
    async (factory) => {
      const pool = openPool({ tasksPerThread: 2, threadFactory: factory() });
      await occupy(pool);
      await pool.submit('nap', 30);
      pool.execute('fork', ['awaitInterrupt', [0]]);
      await until(() => runningIn(pool).length === 3);
      const dump = await threadDump(pool, { timeoutMs: 50_000 });
      const { tasks, task } = dump.pools[0].threads[0];
      expect(tasks).toMatchObject([task, { id: 3, name: 'fork' }, { id: 4, parentId: 3 }]);
      expect(task.runningMs - tasks[1].runningMs).toBeGreaterThan(25);
      expect(String(dump)).toMatch(/in 3 tasks.*\n +task "awaitInterrupt" #1 .*\n.*#3 .*\n.*#4 \(subtask of #3\) for/);
    },
  );

  test('one long task is no stall while others finish beside it', async () => {
    const pool = openPool({ tasksPerThread: 2 });
    await occupy(pool);
    await pool.submit('nap', 600);
    for (let count = 0; count < 10_000; count++) pool.execute('nap', 5);
    expect(await diagnose(pool, { durationMs: 50, stalledAfterMs: 600 })).toEqual([]);
  });

  test('a task that blocks the thread is a stall, though those behind it count as active', async () => {
    const pool = openPool({ tasksPerThread: 4 });
    await hold(pool, 'spin');
    expect(await diagnose(pool, IMPATIENT)).toEqual([]);
    pool.execute('echo');
    const findings = await diagnose(pool, IMPATIENT);
    expect(findings).toMatchObject([{ code: 'stalled', evidence: expect.stringContaining('1 task waiting') }]);
  });

  test('a handoff is saturated only once every place is taken', async () => {
    const pool = openPool({ tasksPerThread: 2, queue: new SynchronousQueue() });
    await occupy(pool);
    expect(await diagnose(pool, IMPATIENT)).toEqual([]);
    await occupy(pool);
    expect(await diagnose(pool, IMPATIENT)).toMatchObject([
      { code: 'saturated-handoff', evidence: expect.stringContaining('2 of at most 2 tasks active') },
    ]);
  });

  test('advice divides the tasks at once among the threads', async () => {
    const pool = openPool({ tasksPerThread: 8 });
    await pool.submit('echo');
    const load = () => pool.invokeAll('nap', Array(32).fill(100));
    const advice = await during(load, (options) => adviseSize(pool, { ...options, cpus: 4 }));
    expect(advice.waitMs).toBeGreaterThan(50);
    expect(advice.threads).toBe(Math.round((4 * (1 + advice.waitMs / advice.computeMs)) / 8));
    expect(advice.explanation).toContain('/ 8 tasks a thread');
  });

  test("subtasks are part of their parent's work, and waiting for them asks for no threads", async () => {
    const pool = openPool();
    await pool.submit('fork', ['echo', [0]]);
    const load = () => pool.invokeAll('fork', Array(4).fill(['compute', [50, 50, 50]]));
    const advice = await during(load, (options) => adviseSize(pool, { ...options, cpus: 4 }));
    expect(advice).toMatchObject({ taskCount: 4, threads: 5 });
    expect(advice.computeMs + advice.cpuWaitMs + advice.waitMs).toBeGreaterThan(140);
  });
});

describe('a paused pool', () => {
  test('has no stall and no growing backlog until it resumes', async () => {
    const pool = openPool();
    await occupy(pool);
    pool.pause();
    beforeEachSample(pool, () => Array.from({ length: 5 }, () => pool.execute('echo')));
    expect(await diagnose(pool, IMPATIENT)).toEqual([]);
    expect(String(await threadDump(pool))).toContain('Pool "render" paused');
    await expect(adviseSize(pool, { durationMs: 10 })).rejects.toThrow('is paused');
    pool.resume();
    expect(codesOf(await diagnose(pool, IMPATIENT))).toEqual(['stalled', 'growing-backlog']);
  });

  test('is named as the cause of its refusals', async () => {
    const pool = openPool({ queue: new ArrayQueue(1) });
    pool.pause();
    const flood = () => Array.from({ length: 9 }, () => pool.submit('echo').catch(ignore));
    expect(await during(flood, (options) => diagnose(pool, options))).toMatchObject([
      { code: 'many-refusals', remedy: expect.stringContaining('was paused') },
    ]);
  });

  test('that holds tasks is not a leaked one', async () => {
    const pools = Array.from({ length: 5 }, () => openPool());
    for (const pool of pools) {
      pool.pause();
      pool.execute('echo');
    }
    expect(await diagnose(pools[0], IMPATIENT)).toEqual([]);
  });
});

describe.each(['orderKey', 'threadKey'])('tasks that wait for their %s', (option) => {
  const options = { [option]: 'secret' };

  test('are no stall, and a holder that takes too long is named', async () => {
    const pool = openPool({ corePoolSize: 2 });
    await occupy(pool, options);
    expect(await diagnose(pool, IMPATIENT)).toEqual([]);
    pool.execute('echo', 1, options);
    expect(await diagnose(pool, { durationMs: 20 })).toEqual([]);
    const findings = await diagnose(pool, IMPATIENT);
    expect(codesOf(findings)).toEqual(['held-key']);
    expect(findings[0].evidence).toMatch(new RegExp(`"awaitInterrupt" #1 .* 1 task waiting for its ${option}`));
    expect(JSON.stringify(findings)).not.toContain('secret');
  });

  test('are not told that more threads would help', async () => {
    const pool = openPool({ corePoolSize: 2 });
    await occupy(pool, options);
    beforeEachSample(pool, () => Array.from({ length: 5 }, () => pool.execute('echo', 1, options)));
    expect(await diagnose(pool, { durationMs: 50 })).toMatchObject([
      { code: 'growing-backlog', remedy: expect.stringContaining('more threads would not help') },
    ]);
  });
});

test('a task that timed out in the queue has not completed', async () => {
  const pool = openPool();
  await occupy(pool);
  await expect(pool.submit('echo', 1, { queueTimeoutMs: 1 })).rejects.toThrow('did not start');
  expect(String(await threadDump(pool))).toMatch(/0 succeeded, 1 failed.* 0 completed/s);
  beforeEachSample(pool, () => {
    for (let count = 0; count < 5; count++) pool.execute('echo');
    pool.submit('echo', 1, { queueTimeoutMs: 1 }).catch(ignore);
  });
  expect((await diagnose(pool, { durationMs: 200 })).find(({ code }) => code === 'growing-backlog')).toMatchObject({
    severity: 'critical',
    evidence: expect.stringContaining('0 tasks completed'),
  });
});
