import { CancellationError, futureState, RejectedExecutionError, TimeoutError } from '@threadwright/core';
import { ArrayQueue } from '@threadwright/queues';
import { expect } from 'vitest';
import { notes, until } from '../support/latch.mjs';
import { failureOf, range, type Subject, testsOn } from './bench.js';

export function controlling(subject: Subject): void {
  const it = testsOn(subject);

  it('cancel(false) takes out a queued task, and leaves a running one to finish', async (bench) => {
    const pool = bench.start({ interruptGraceMs: 0, tasksPerThread: 2 });
    const [running, other] = [await bench.occupy(pool, 'awaitSignal'), await bench.occupy(pool)];
    const queued = bench.enqueue(pool);
    for (const { future } of [queued, running, other]) {
      expect([future.cancel(false), future.cancel(false), futureState(future)]).toEqual([true, false, 'cancelled']);
      expect(await failureOf(future)).toBeInstanceOf(CancellationError);
    }
    other.release();
    expect(await pool.submit('threadName')).toBe('test-1');
    expect([notes(running.seen), queued.hasStarted(), pool.stats().activeCount]).toEqual([[], false, 1]);
  });

  it('a task that was left to finish is still bound by its timeout, and by shutdownNow', async ({ start, occupy }) => {
    const pool = start({ tasksPerThread: 2, interruptGraceMs: Infinity });
    const untimed = await occupy(pool, 'awaitSignal');
    const timed = await occupy(pool, 'awaitSignal', { timeoutMs: 200 });
    for (const { future } of [untimed, timed]) future.cancel(false);
    await until(() => notes(timed.seen).length > 0);
    pool.shutdownNow();
    await pool.close();
    expect([notes(timed.seen), notes(untimed.seen)]).toEqual([['TimeoutError'], ['CancellationError']]);
  });

  it('cancelQueued returns the unstarted tasks, and the pool goes on', async ({ start, occupy }) => {
    const pool = start();
    const running = await occupy(pool);
    const queued = range(2000).map((input) => pool.submit('echo', input));
    expect(pool.cancelQueued()).toEqual(range(2000).map((input) => ({ name: 'echo', input, priority: 0 })));
    expect(pool.stats()).toMatchObject({ activeCount: 1, queueSize: 0, queuedBytes: 0, taskCount: 1 });
    expect(await failureOf(queued[0])).toBeInstanceOf(CancellationError);
    running.release();
    expect([await running.future, await pool.submit('echo', 'open')]).toEqual(['test-1', 'open']);
  });

  it('in a flood, each task either runs or is returned by cancelQueued', async ({ start, latch }) => {
    const pool = start({ corePoolSize: 2 });
    const journal = latch();
    const futures = range(5000).map((line) => pool.submit('record', { journal, line }));
    await futures[100];
    const returned = pool.cancelQueued().map(({ input }) => input.line);
    await pool.whenIdle();
    expect([...notes(journal).map(Number), ...returned].sort((a, b) => a - b)).toEqual(range(5000));
  });

  it('no task starts during a pause, and the queue still admits', async ({ start, occupy, enqueue }) => {
    const pool = start({ corePoolSize: 2, queue: new ArrayQueue(3) });
    await pool.prestartAllCoreThreads();
    const running = await occupy(pool);
    pool.pause();
    const queued = [{}, { threadKey: 1 }].map((options) => enqueue(pool, 'hold', options));
    const late = failureOf(pool.submit('echo', 0, { queueTimeoutMs: 50 }));
    expect((await failureOf(pool.submit('echo'))).message).toContain('it is paused');
    running.release();
    await running.future;
    expect(await late).toBeInstanceOf(TimeoutError);
    expect(pool.stats()).toMatchObject({ paused: true, activeCount: 0, queueSize: 2 });
    expect(queued.map(({ hasStarted }) => hasStarted())).toEqual([false, false]);
    pool.resume();
    for (const { release } of queued) release();
    await Promise.all(queued.map(({ future }) => future));
  });

  it('a pause stops a flood, and a shutdown resumes it', async ({ start, latch }) => {
    const pool = start({ corePoolSize: 2 });
    const journal = latch();
    const futures = range(5000).map((line) => pool.submit('record', { journal, line }));
    await futures[100];
    pool.pause();
    const { queueSize } = pool.stats();
    await until(() => pool.stats().activeCount === 0);
    await pool.broadcast('echo');
    expect([pool.stats().queueSize, notes(journal).length]).toEqual([queueSize, 5000 - queueSize]);
    await pool.close();
    expect(await Promise.all(futures)).toEqual(range(5000));
  });

  it('a pool that is paused before its first task starts its threads when it resumes', async ({ start }) => {
    const pool = start({ corePoolSize: 2 });
    pool.pause();
    const futures = range(3).map((number) => pool.submit('echo', number));
    expect(pool.stats()).toMatchObject({ poolSize: 0, queueSize: 3 });
    pool.resume();
    expect(pool.stats()).toMatchObject({ poolSize: 2, activeCount: 2, queueSize: 1, paused: false });
    expect(await Promise.all(futures)).toEqual(range(3));
  });

  it('whenIdle waits for queued, waiting and interrupted tasks', async ({ start, occupy }) => {
    const pool = start({ queue: new ArrayQueue(1), interruptGraceMs: Infinity });
    await pool.whenIdle();
    const { future, release } = await occupy(pool);
    for (const _ of range(5)) void pool.submitWhenReady('echo');
    future.cancel();
    const atIdle = pool.whenIdle().then(() => pool.stats());
    release();
    expect(await atIdle).toMatchObject({ completedTaskCount: 6, activeCount: 0, queueSize: 0, waitingCount: 0 });
    await pool.close();
    await pool.whenIdle();
  });

  it('recycleThreads loads the task module afresh, and fails no task', async ({ start, occupy, writeTasks, exits }) => {
    const pool = start({ corePoolSize: 2, tasks: writeTasks('export const version = () => 1;') });
    await pool.prestartAllCoreThreads();
    const running = await occupy(pool);
    writeTasks('export const version = () => 2;');
    const recycled = pool.recycleThreads();
    expect(await Promise.all(range(20).map(() => pool.submit('version')))).toEqual(Array(20).fill(2));
    running.release();
    await Promise.all([running.future, recycled]);
    expect(exits).toMatchObject([{ reason: 'recycled' }, { reason: 'recycled' }]);
    expect(await pool.broadcast('version')).toEqual([2, 2]);
    expect(pool.stats()).toMatchObject({ largestPoolSize: 2, failedTaskCount: 0 });
  });

  it('recycleThreads ends with no thread, a starting one, a pause and a shutdown', async ({ start, exits }) => {
    const pool = start();
    await pool.recycleThreads();
    await Promise.all([pool.submit('echo'), pool.recycleThreads()]);
    pool.pause();
    await pool.recycleThreads();
    expect(exits.map(({ reason }) => reason)).toEqual(['recycled', 'recycled']);
    await Promise.all([pool.recycleThreads(), pool.close()]);
    await pool.recycleThreads();
  });

  it('recycleThreads rejects if the new module cannot load, and works once it can', async ({ start, writeTasks }) => {
    const pool = start({ tasks: writeTasks('') });
    await pool.submit('echo');
    writeTasks('export function (');
    expect(await failureOf(pool.recycleThreads())).toMatchObject({ name: 'ThreadStartError' });
    writeTasks('');
    await pool.recycleThreads();
    expect(await pool.submit('echo', 1)).toBe(1);
  });

  it('a full pool refuses a stream only with waitForRoom: false', async ({ start, occupy }) => {
    const pool = start({ queue: new ArrayQueue(1) });
    const { release } = await occupy(pool);
    pool.execute('echo');
    const refused = await failureOf(pool.stream('count', {}, { waitForRoom: false }).next());
    expect(refused).toBeInstanceOf(RejectedExecutionError);
    const waiting = pool.stream('count', { limit: 1 });
    const first = waiting.next();
    expect(pool.stats()).toMatchObject({ rejectedCount: 1, waitingCount: 1 });
    release();
    expect(await first).toEqual({ done: false, value: 0 });
    await waiting.return();
  });
}
