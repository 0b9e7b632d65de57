import { ThreadCrashError } from '@threadwright/core';
import { expect } from 'vitest';
import { blockUntil, isOpen, notes, open, until } from '../support/latch.mjs';
import { failureOf, range, type Subject, testsOn } from './bench.js';

export function crashing(subject: Subject): void {
  const it = testsOn(subject);
  const stray = { cause: { name: 'RangeError', message: 'stray', stack: expect.stringContaining('failing-tasks') } };

  for (const [what, name, input, expected] of [
    ['process.exit(3)', 'exit', 3, { exitCode: 3 }],
    ['process.exit(0)', 'exit', 0, { exitCode: 0 }],
    ['a stray exception', 'strayException', undefined, stray],
    ['a stray null', 'strayException', null, { cause: null }],
    ['a stray function', 'strayAwkward', 'function', { cause: expect.stringContaining('retry') }],
    ['a stray rejection', 'strayRejection', undefined, stray],
    ['heap exhaustion', 'exhaustHeap', undefined, { message: expect.stringMatching(/memory|heap|SIGABRT/) }],
  ]) {
    it(`${what} fails only the running task, with the cause`, async ({ start, latch, exits }) => {
      const pool = start({ heapLimitMb: 32 });
      const journal = latch();
      const record = (line) => pool.submit('record', { journal, line });
      const before = range(20).map(record);
      const crash = failureOf(pool.submit(name, input));
      const after = range(40).slice(20).map(record);
      const error = await crash;
      expect(error).toBeInstanceOf(ThreadCrashError);
      expect(error).toMatchObject({ threadName: 'test-1', ...expected });
      expect(error.message).toContain(`"${name}"`);
      expect(await Promise.all([...before, ...after])).toEqual(range(40));
      expect(notes(journal).map(Number)).toEqual(range(40));
      expect(exits).toMatchObject([{ name: 'test-1', reason: 'crashed' }]);
      expect(pool.stats()).toMatchObject({ poolSize: 1, completedTaskCount: 41, failedTaskCount: 1 });
    });
  }

  it("a crash spares another thread's task", async ({ start, occupy }) => {
    const pool = start({ corePoolSize: 2 });
    const { future, release } = await occupy(pool);
    expect(await failureOf(pool.submit('exit', 1))).toMatchObject({ threadName: 'test-2' });
    release();
    expect(await future).toBe('test-1');
  });

  it('a stack overflow is an ordinary failure, and keeps the thread', async ({ start }) => {
    const pool = start();
    expect(await failureOf(pool.submit('overflowStack'))).toBeInstanceOf(RangeError);
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it('a thread that dies while idle is reported and replaced', async ({ start, latch, uncaught }) => {
    const pool = start();
    const release = latch();
    await pool.submit('leaveException', { release });
    open(release);
    await until(() => uncaught.length > 0);
    expect(uncaught.splice(0)).toMatchObject([{ threadName: 'test-1', error: { cause: { message: 'left behind' } } }]);
    expect(await pool.submit('threadName')).toBe('test-2');
  });

  for (const [what, name, transfers] of [
    ['a synchronous task', 'echo', false],
    ['an async task', 'echoLaterAsync', false],
    ['a plain function that returns a promise', 'echoLater', false],
    ['a task whose input is transferred', 'echo', true],
  ]) {
    it(`a rejection that a task leaves behind does not fail ${what} after it`, async ({ start, uncaught }) => {
      const pool = start();
      // Warm, so that both tasks fit in one turn of the thread's event loop.
      for (const _ of range(3)) {
        await Promise.all(range(200).map((number) => pool.submit('echo', number)));
        const bytes = new Uint8Array(transfers ? 1 << 20 : 1);
        const { length } = bytes;
        const first = pool.submit('leaveRejection');
        const next = pool.submit(name, bytes, transfers ? { transfer: [bytes.buffer] } : undefined);
        expect([await first, (await next).length]).toEqual(['done', length]);
        await until(() => uncaught.length > 0);
        expect(uncaught.splice(0)).toMatchObject([{ error: { cause: { message: 'left behind' } } }]);
      }
    });
  }

  it('a rejection that an awaited task leaves behind does not cost the next its moved input', async (bench) => {
    const pool = bench.start();
    for (const _ of range(5)) {
      await Promise.all(range(200).map((number) => pool.submit('echoLater', number)));
      const bytes = new Uint8Array(1 << 20).fill(7);
      await pool.submit('leaveRejection');
      expect((await pool.submit('echoLater', bytes, { transfer: [bytes.buffer] })).at(-1)).toBe(7);
      await until(() => bench.uncaught.length > 0);
      expect(bench.uncaught.splice(0)).toMatchObject([{ error: { cause: { message: 'left behind' } } }]);
    }
  });

  it('a rejection that the last task leaves behind is reported before the pool terminates', async (bench) => {
    const pool = bench.start();
    pool.execute('leaveRejection');
    await pool.close();
    expect(bench.uncaught.splice(0)).toMatchObject([{ error: { cause: { message: 'left behind' } } }]);
  });

  it("a task module's own uncaughtException listener keeps its thread", async ({ start, writeTasks, latch }) => {
    const [release, journal] = [latch(), latch()];
    const tasks = writeTasks(`process.on('uncaughtException', (e) => note(${JSON.stringify(journal)}, e.message));`);
    const pool = start({ tasks });
    open(release);
    await pool.submit('leaveException', { release });
    await until(() => notes(journal).length > 0);
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it("another's uncaughtException listener does not hide a death", async ({ start, latch, uncaught }) => {
    const module = "data:text/javascript,process.on('uncaughtException', () => {})";
    const pool = start({ plugins: [{ thread: { module } }] });
    await pool.prestartAllCoreThreads();
    pool.use({ thread: { module: `${module};` } });
    const release = latch();
    await pool.submit('leaveException', { release });
    open(release);
    await until(() => uncaught.length > 0);
    expect(uncaught.splice(0)).toMatchObject([{ error: { cause: { message: 'left behind' } } }]);
  });

  it('a crash fails the broadcast that caused it, which is not replayed', async ({ start }) => {
    const pool = start();
    expect(await failureOf(pool.broadcast('exit', 4))).toMatchObject({ name: 'ThreadCrashError', exitCode: 4 });
    expect(await pool.submit('threadName')).toBe('test-2');
  });

  it('threads that are killed from outside, at any point, cannot wedge the pool', async ({
    start,
    latch,
    uncaught,
  }) => {
    const factory = subject.threadFactory({});
    const threads = new Map();
    let kills = 0;
    const pool = start({
      corePoolSize: 2,
      threadFactory: {
        newThread: (request) => threads.set(request.name, factory.newThread(request)).get(request.name),
      },
      plugins: [{ onThreadStart: ({ name }) => void setTimeout(() => kills < 12 && kill(name), kills) }],
    });
    const kill = (name) => {
      kills++;
      threads.get(name).terminate();
    };
    const journal = latch();
    const outcomes = [];
    while (kills < 12) {
      const padding = (line) => Buffer.alloc(line % 16 === 0 ? 300_000 : 0);
      const lines = range(64).map((index) => outcomes.length + index);
      outcomes.push(
        ...(await pool.invokeAll(
          'record',
          lines.map((line) => ({ journal, line, padding: padding(line) })),
        )),
      );
    }
    await pool.close();
    const ran = new Set(notes(journal).map(Number));
    expect(ran.size).toBe(notes(journal).length);
    const failures = outcomes.filter(({ value }, line) => value !== line || !ran.has(line));
    const errors = [...failures.map(({ reason }) => reason), ...uncaught.splice(0).map(({ error }) => error)];
    expect(errors.length).toBeLessThanOrEqual(kills);
    for (const error of errors) expect(error).toBeInstanceOf(ThreadCrashError);
  });

  if (subject.sharesMemory && !subject.inputsByMessage) {
    it('results that the owner has not yet read survive their thread', async ({ start, latch }) => {
      const pool = start();
      await pool.prestartAllCoreThreads();
      const [started, release] = [latch(), latch()];
      open(release);
      const finished = [...range(100).map((number) => pool.submit('echo', number)), pool.submit('moveOut', 1 << 20)];
      const crash = failureOf(pool.submit('exitOnRelease', { started, release }));
      blockUntil(() => isOpen(started));
      const results = await Promise.all(finished);
      expect([results.pop().bytes.length, results]).toEqual([1 << 20, range(100)]);
      expect(await crash).toBeInstanceOf(ThreadCrashError);
    });
  }
}
