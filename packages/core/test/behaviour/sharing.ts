import { CancellationError, RejectedExecutionError, ThreadCrashError } from '@threadwright/core';
import { ArrayQueue } from '@threadwright/queues';
import { expect } from 'vitest';
import { blockUntil, note, notes, opened, until } from '../support/latch.mjs';
import { failureOf, LONG_BLOCK_MS, range, type Subject, testsOn } from './bench.js';

/** Resolves once the pool has given up on its first thread. */
const isReplaced = (pool) => until(() => pool.threads().some(({ name }) => name === 'test-2'));

export function sharing(subject: Subject): void {
  const it = testsOn(subject);

  it('a thread takes tasksPerThread tasks that await, and the next is queued', async ({ start, enqueue }) => {
    const pool = start({ tasksPerThread: 3, queue: new ArrayQueue(1) });
    const tasks = range(4).map(() => enqueue(pool));
    expect(await failureOf(pool.submit('echo'))).toBeInstanceOf(RejectedExecutionError);
    await Promise.all(tasks.slice(0, 3).map(({ started }) => started()));
    await until(() => pool.threads()[0].tasks.length === 3);
    expect(pool.stats()).toMatchObject({ poolSize: 1, activeCount: 3, queueSize: 1, taskCount: 4, tasksPerThread: 3 });
    expect(tasks[3].hasStarted()).toBe(false);
    tasks[1].release();
    await tasks[3].started();
    const report = pool.shutdownGracefully();
    for (const { release } of tasks) release();
    expect(await Promise.all(tasks.map(({ future }) => future))).toEqual(Array(4).fill('test-1'));
    expect(await report).toMatchObject({ terminated: true, interrupted: [] });
    expect(pool.stats()).toMatchObject({ activeCount: 0, completedTaskCount: 4 });
  });

  it('an idle thread is preferred', async ({ start, occupy }) => {
    const pool = start({ corePoolSize: 2, tasksPerThread: 8 });
    await pool.prestartAllCoreThreads();
    for (const _ of range(50)) {
      const first = await occupy(pool);
      const submittedAt = performance.now();
      const second = await occupy(pool);
      // A busy thread takes the task only if the system has kept the idle one from running for this long.
      const wasGivenUpOn = performance.now() - submittedAt >= 25;
      for (const { release } of [first, second]) release();
      const [one, other] = await Promise.all([first.future, second.future]);
      expect(one !== other || wasGivenUpOn).toBe(true);
    }
  });

  it('no task waits behind one that computes while another thread could take it', async ({ start, enqueue }) => {
    const pool = start({ corePoolSize: 2, tasksPerThread: 8 });
    await pool.prestartAllCoreThreads();
    const computing = enqueue(pool, 'block');
    // Until it has begun, it may move to a thread that has run others. Blocking keeps the pool from hearing of its start.
    blockUntil(computing.hasStarted);
    const names = new Set(await Promise.all(range(40).map(() => pool.submit('threadName'))));
    computing.release();
    expect(names).not.toContain(await computing.future);
  });

  it('an interrupt reaches one task of a thread, and shutdownNow reaches all', async ({ start, occupy }) => {
    const pool = start({ tasksPerThread: 3, interruptGraceMs: Infinity });
    const tasks = await Promise.all(range(3).map(() => occupy(pool, 'awaitSignal')));
    tasks[1].future.cancel();
    await until(() => pool.stats().activeCount === 2);
    expect(tasks.map(({ seen }) => notes(seen).length)).toEqual([0, 1, 0]);
    const report = await pool.shutdownGracefully({ timeoutMs: 0 });
    expect(report).toMatchObject({ terminated: true, interrupted: [{ id: 1 }, { id: 3 }] });
    expect(tasks.map(({ seen }) => notes(seen).length)).toEqual([1, 1, 1]);
  });

  it('a thread whose task ignores an interrupt takes no more, and is killed after the others', async (bench) => {
    const pool = bench.start({ tasksPerThread: 4, interruptGraceMs: 10 });
    const [deaf, other] = [await bench.occupy(pool), await bench.occupy(pool)];
    deaf.future.cancel();
    await isReplaced(pool);
    const next = pool.submit('threadName');
    expect(bench.exits).toEqual([]);
    other.release();
    expect([await other.future, await next]).toEqual(['test-1', 'test-2']);
    await until(() => bench.exits.length > 0);
    expect(bench.exits).toMatchObject([{ name: 'test-1', reason: 'killed' }]);
    expect(pool.stats()).toMatchObject({ activeCount: 0, completedTaskCount: 3, failedTaskCount: 1 });
  });

  for (const name of ['spin', 'holdThenBlock']) {
    it(`if "${name}" ignores an interrupt and blocks the thread, the others' error names it`, async (bench) => {
      const pool = bench.start({ tasksPerThread: 4, interruptGraceMs: 10 });
      const others = [await bench.occupy(pool)];
      const culprit = await bench.occupy(pool, name);
      if (name === 'holdThenBlock') {
        others.push(await bench.occupy(pool));
        culprit.release();
        await opened(culprit.seen);
      }
      culprit.future.cancel();
      for (const error of await Promise.all(others.map(({ future }) => failureOf(future)))) {
        expect(error).toBeInstanceOf(ThreadCrashError);
        expect(error.message).toContain(`"${name}"`);
      }
      expect(await failureOf(culprit.future)).toBeInstanceOf(CancellationError);
      expect(await pool.submit('threadName')).toBe('test-2');
    });
  }

  it('a task that computes is not killed for a neighbour that cannot hear its interrupt', async (bench) => {
    const pool = bench.start({ tasksPerThread: 2, interruptGraceMs: 10 });
    const neighbour = await bench.occupy(pool, 'awaitSignal');
    const started = bench.latch();
    const computing = pool.submit('busy', { ms: LONG_BLOCK_MS, started });
    await opened(started);
    neighbour.future.cancel();
    await computing;
  });

  it('a task that has computed for a moment after an await is not killed either', async ({ start, occupy }) => {
    const pool = start({ tasksPerThread: 2, interruptGraceMs: 10 });
    const [deaf, other] = [await occupy(pool), await occupy(pool, 'holdThenBlock')];
    other.release();
    await opened(other.seen);
    deaf.future.cancel();
    await isReplaced(pool);
    note(other.seen, 'go on');
    expect(await other.future).toBe('test-1');
  });

  it('a crash fails the tasks of its thread, and no queued one', async ({ start, occupy }) => {
    const pool = start({ tasksPerThread: 3 });
    const tasks = [await occupy(pool), await occupy(pool)];
    const failures = [...tasks.map(({ future }) => future), pool.submit('exit', 3)].map(failureOf);
    const queued = range(10).map(() => pool.submit('threadName'));
    expect(await Promise.all(failures)).toMatchObject(Array(3).fill({ name: 'ThreadCrashError', exitCode: 3 }));
    expect(await Promise.all(queued)).toEqual(Array(10).fill('test-2'));
    expect(pool.stats()).toMatchObject({ completedTaskCount: 13, failedTaskCount: 3 });
  });

  it('a broadcast waits for the tasks of a thread, and comes before later ones', async ({ start, occupy, latch }) => {
    const pool = start({ tasksPerThread: 3 });
    const journal = latch();
    const { release } = await occupy(pool);
    const all = [pool.broadcast('span', { journal, line: 'all' }), pool.submit('span', { journal, line: 'one' })];
    release();
    await Promise.all(all);
    expect(notes(journal)).toEqual(['+all', '-all', '+one', '-one']);
  });

  it('a shared thread runs exactly afterTasks tasks', async ({ start, latch }) => {
    const pool = start({ tasksPerThread: 4, recycle: { afterTasks: 5 } });
    const release = latch();
    note(release, '');
    const names = await Promise.all(range(12).map(() => pool.submit('hold', { release })));
    expect(names).toEqual(range(12).map((index) => `test-${1 + Math.floor(index / 5)}`));
  });
}
