import { CancellationError, RejectedExecutionError } from '@threadwright/core';
import { expect } from 'vitest';
import { isOpen, notes, open, opened, until } from '../support/latch.mjs';
import { failureOf, range, type Subject, testsOn, threadPlugin } from './bench.js';

const CLEAN = { terminated: true, unstarted: [], interrupted: [], stuck: [] };

export function stopping(subject: Subject): void {
  const it = testsOn(subject);

  it('shutdown refuses new tasks and finishes the queue', async ({ start, occupy }) => {
    const pool = start();
    const { release } = await occupy(pool);
    const queued = range(3000).map((number) => pool.submit('echo', number));
    pool.shutdown();
    expect(await failureOf(pool.submit('echo'))).toMatchObject({ name: 'RejectedExecutionError', reason: 'shutdown' });
    expect(() => pool.execute('echo')).toThrow(RejectedExecutionError);
    expect([await pool.awaitTermination(1), pool.state]).toEqual([false, 'shutdown']);
    release();
    expect(await Promise.all(queued)).toEqual(range(3000));
    expect([await pool.awaitTermination(), pool.state, pool.threads()]).toEqual([true, 'terminated', []]);
  });

  it('shutdownNow returns the unstarted tasks in order, and none of them runs', async ({ start, occupy, latch }) => {
    const pool = start();
    const journal = latch();
    await occupy(pool, 'awaitSignal');
    const inputs = range(3000).map((line) => ({ journal, line }));
    const futures = inputs.map((input) => pool.submit('record', input));
    expect(pool.shutdownNow()).toEqual(inputs.map((input) => ({ name: 'record', input, priority: 0 })));
    for (const future of futures) expect(await failureOf(future)).toBeInstanceOf(CancellationError);
    await pool.awaitTermination();
    expect(notes(journal)).toEqual([]);
  });

  it('shutdownNow in a flood leaves each task either run or returned', async ({ start, latch }) => {
    const pool = start({ corePoolSize: 2, interruptGraceMs: Infinity });
    const journal = latch();
    const futures = range(5000).map((line) => pool.submit('record', { journal, line }));
    await futures[100];
    const returned = pool.shutdownNow().map((task) => task.input.line);
    await pool.awaitTermination();
    const seen = [...notes(journal).map(Number), ...returned];
    expect(new Set(seen).size).toBe(seen.length);
    // A task that a thread had claimed may be interrupted before its first line.
    expect(seen.length).toBeGreaterThanOrEqual(5000 - 2);
    for (const { status, value } of await Promise.allSettled(futures))
      if (status === 'fulfilled') expect(returned).not.toContain(value);
  });

  it('shutdownGracefully lets work finish that is in time', async ({ start }) => {
    const pool = start();
    const future = pool.submit('echoLater', 'finished');
    expect(await pool.shutdownGracefully()).toEqual(CLEAN);
    expect(await future).toBe('finished');
  });

  for (const [when, options] of [
    ['its timeout', () => ({ timeoutMs: 5 })],
    ['its signal', () => ({ timeoutMs: Infinity, signal: AbortSignal.timeout(5) })],
    ['once, if its signal has aborted', () => ({ timeoutMs: Infinity, signal: AbortSignal.abort() })],
  ]) {
    it(`shutdownGracefully drops and interrupts at ${when}, and says what`, async ({ start, occupy }) => {
      const pool = start({ interruptGraceMs: 10 });
      await occupy(pool, 'spin');
      pool.execute('echo', 'queued');
      expect(await pool.shutdownGracefully({ ...options(), forceTimeoutMs: Infinity })).toMatchObject({
        ...CLEAN,
        unstarted: [{ name: 'echo', input: 'queued' }],
        interrupted: [{ name: 'spin' }],
      });
    });
  }

  it('the report of a pool that does not terminate names the stuck threads and tasks', async ({ start, occupy }) => {
    const pool = start({ interruptGraceMs: Infinity });
    const { release } = await occupy(pool, 'block');
    expect(await pool.shutdownGracefully({ timeoutMs: 0, forceTimeoutMs: 0 })).toMatchObject({
      terminated: false,
      stuck: [{ name: 'test-1', task: { name: 'block' } }],
    });
    release();
  });

  it('await using waits for accepted work, also when the block throws', async ({ start, latch }) => {
    const ended = latch();
    const outer = start();
    const block = async () => {
      await using pool = outer;
      pool.execute('busy', { ms: 5, ended });
      throw new Error('from the block');
    };
    await expect(block()).rejects.toThrow('from the block');
    expect([isOpen(ended), outer.state]).toEqual([true, 'terminated']);
  });

  it('a pool that never had a task terminates with no thread', async ({ start }) => {
    const pool = start();
    await pool.close();
    expect([pool.state, pool.stats().largestPoolSize]).toEqual(['terminated', 0]);
  });

  it('shutdown while threads start runs their tasks', async ({ start }) => {
    const pool = start({ corePoolSize: 3 });
    const futures = range(3).map((number) => pool.submit('echo', number));
    await pool.close();
    expect(await Promise.all(futures)).toEqual(range(3));
  });

  it('shutdownNow while threads start returns their tasks', async ({ start }) => {
    const pool = start({ corePoolSize: 3 });
    for (const number of range(3)) pool.execute('echo', number);
    expect(pool.shutdownNow().map((task) => task.input)).toEqual(range(3));
    expect(await pool.awaitTermination()).toBe(true);
  });

  it('shutdown settles a prestart and a broadcast that are under way', async ({ start }) => {
    const pool = start({ corePoolSize: 2 });
    const prestart = pool.prestartAllCoreThreads();
    const broadcast = pool.broadcast('threadName');
    await pool.close();
    expect(await prestart).toBe(2);
    expect((await broadcast).sort()).toEqual(['test-1', 'test-2']);
  });

  it('shutdown does not wait for a load that nobody needs and that never ends', async (bench) => {
    const loading = bench.latch();
    const tasks = bench.writeTasks(`note(${JSON.stringify(loading)}, ''); for (;;);`);
    const pool = bench.start({ tasks, interruptGraceMs: 10 });
    const future = pool.submit('echo');
    await opened(loading);
    future.cancel();
    await pool.close();
    expect(bench.exits).toMatchObject([{ reason: 'killed' }]);
  });

  it('shutdown settles a submission that waits for room', async ({ start, occupy }) => {
    const pool = start();
    pool.reconfigure({ queueCapacity: 1 });
    const { release } = await occupy(pool);
    pool.execute('echo');
    const waiting = failureOf(pool.submitWhenReady('echo'));
    pool.shutdown();
    expect(await waiting).toMatchObject({ name: 'RejectedExecutionError', reason: 'shutdown' });
    release();
  });

  for (const method of ['shutdown', 'shutdownNow']) {
    for (const hook of ['onSubmit', 'onThreadStart', 'beforeExecute', 'afterExecute', 'onThreadExit', 'onShutdown']) {
      it(`${method} completes from inside ${hook}`, async ({ start }) => {
        const ends = [];
        const pool = start({ plugins: [{ [hook]: () => void pool[method]() }] });
        pool.use({ afterExecute: (task) => void ends.push(task.id), terminated: () => void ends.push('terminated') });
        const first = pool.submit(hook === 'onThreadExit' ? 'exit' : 'echo', 1);
        const settled = Promise.allSettled([first, ...range(20).map((number) => pool.submit('echo', number))]);
        if (hook === 'onShutdown') pool.shutdown();
        await pool.awaitTermination();
        await settled;
        expect(ends.filter((end) => end !== 'terminated').sort((a, b) => a - b)).toEqual(range(22).slice(1));
        expect(ends.filter((end) => end === 'terminated')).toHaveLength(1);
      });
    }
  }

  it('shutdownNow completes from inside onUncaughtError', async ({ start }) => {
    const unstarted = [];
    const pool = start({ onUncaughtError: () => void unstarted.push(...pool.shutdownNow()) });
    pool.execute('exit', 1);
    pool.execute('echo', 'behind');
    await pool.awaitTermination();
    expect(unstarted).toMatchObject([{ input: 'behind' }]);
  });

  it('every way of stopping can be called again, and the hooks run once', async ({ start }) => {
    const calls = [];
    const note = (pool) => void calls.push(pool.state);
    const pool = start({ plugins: [{ onShutdown: note, terminated: note }] });
    await pool.submit('echo');
    for (const _ of range(2)) {
      pool.shutdown();
      pool.shutdown();
      const [, , first, second] = await Promise.all([
        pool.close(),
        pool.close(),
        pool.shutdownGracefully(),
        pool.shutdownGracefully(),
      ]);
      expect([first, second, pool.shutdownNow(), pool.state]).toEqual([CLEAN, CLEAN, [], 'terminated']);
    }
    expect(calls).toEqual(['shutdown', 'tidying']);
  });

  it("the pool is 'tidying' until an async terminated hook ends", async ({ start, latch }) => {
    const release = latch();
    const pool = start({ plugins: [{ terminated: () => opened(release) }] });
    await pool.submit('echo');
    pool.shutdown();
    await until(() => pool.state === 'tidying');
    expect(await pool.awaitTermination(5)).toBe(false);
    open(release);
    expect(await pool.awaitTermination()).toBe(true);
  });

  it('a thread that dies during shutdown is replaced until the queue is empty', async ({ start }) => {
    const pool = start();
    const names = ['exit', 'threadName', 'exit', 'exit', 'threadName', 'exit'];
    const outcomes = Promise.allSettled(names.map((name) => pool.submit(name, 1)));
    await pool.close();
    expect((await outcomes).map(({ value, reason }) => value ?? `${reason.threadName} died`)).toEqual([
      'test-1 died',
      'test-2',
      'test-2 died',
      'test-3 died',
      'test-4',
      'test-4 died',
    ]);
  });

  for (const method of ['shutdown', 'shutdownNow']) {
    it(`${method} runs the teardown hook of every thread`, async ({ start, latch }) => {
      const journal = latch();
      const pool = start({ corePoolSize: 2, interruptGraceMs: Infinity, plugins: [threadPlugin({ journal })] });
      await pool.prestartAllCoreThreads();
      pool[method]();
      await pool.awaitTermination();
      expect(notes(journal).slice(2).sort()).toEqual(['test-1 tearDown', 'test-2 tearDown']);
    });
  }

  it('shutdownGracefully ends a thread whose teardown hangs', async ({ start, exits }) => {
    const pool = start({ interruptGraceMs: 10, plugins: [threadPlugin({ hangsIn: 'tearDown' })] });
    await pool.submit('echo');
    expect(await pool.shutdownGracefully({ timeoutMs: 10, forceTimeoutMs: Infinity })).toEqual(CLEAN);
    expect(exits).toMatchObject([{ reason: 'killed' }]);
  });

  it("a thread's own timers and servers do not hold up shutdown", async ({ start, latch, exits }) => {
    const pool = start();
    await Promise.all([pool.submit('startTicking', latch()), pool.submit('serveEcho')]);
    await pool.close();
    expect(exits).toMatchObject([{ reason: 'shutdown', code: 0 }]);
  });
}
