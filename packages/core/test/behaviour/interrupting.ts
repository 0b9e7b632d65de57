import { getEventListeners } from 'node:events';
import { CancellationError, ThreadCrashError, TimeoutError } from '@threadwright/core';
import { expect } from 'vitest';
import { blockFor, blockUntil, isOpen, notes, opened, until } from '../support/latch.mjs';
import { failureOf, type Subject, testsOn } from './bench.js';

/** Each submits a task, interrupts it once it runs, and gives its future's error. */
const INTERRUPTS = {
  async cancel(pool, name, latches) {
    const future = pool.submit(name, latches);
    await opened(latches.started);
    expect(future.cancel()).toBe(true);
    return failureOf(future);
  },
  async signal(pool, name, latches) {
    const controller = new AbortController();
    const future = pool.submit(name, latches, { signal: controller.signal });
    await opened(latches.started);
    controller.abort();
    return failureOf(future);
  },
  async timeoutMs(pool, name, latches) {
    await pool.prestartAllCoreThreads();
    const future = pool.submit(name, latches, { timeoutMs: 20 });
    // On a slow machine the timeout could otherwise be sent before the task's first line.
    blockUntil(() => isOpen(latches.started));
    return failureOf(future);
  },
  async shutdownNow(pool, name, latches) {
    const future = pool.submit(name, latches);
    await opened(latches.started);
    pool.shutdownNow();
    return failureOf(future);
  },
};

export function interrupting(subject: Subject): void {
  const it = testsOn(subject);

  for (const [how, interrupt] of Object.entries(INTERRUPTS)) {
    const expected = how === 'timeoutMs' ? TimeoutError : CancellationError;

    for (const [name, as] of [
      ['awaitSignal', 'context.signal'],
      ['pollInterrupt', 'throwIfInterrupted() in a synchronous loop'],
      ['watchAborted', 'signal.aborted in a synchronous loop'],
      ['passSignalOn', "a signal that Node's own functions accept"],
    ]) {
      it(`${how} reaches a running task as ${as}, and the thread lives on`, async ({ start, latch, exits }) => {
        const pool = start({ interruptGraceMs: Infinity });
        const latches = { started: latch(), seen: latch() };
        const error = await interrupt(pool, name, latches);
        expect(error).toBeInstanceOf(expected);
        await pool.close();
        expect(notes(latches.seen)).toEqual([error.name]);
        expect(exits).toMatchObject([{ name: 'test-1', reason: 'shutdown' }]);
      });
    }

    it(`a task that ignores ${how} loses its thread`, async ({ start, latch, exits }) => {
      const pool = start({ interruptGraceMs: 20 });
      expect(await interrupt(pool, 'spin', { started: latch() })).toBeInstanceOf(expected);
      if (how !== 'shutdownNow') expect(await pool.submit('threadName')).toBe('test-2');
      await pool.close();
      expect(exits.find((exit) => exit.name === 'test-1').reason).toBe('killed');
    });
  }

  it('a future rejects at once, while its task runs on', async ({ start, occupy }) => {
    const pool = start({ interruptGraceMs: Infinity });
    const { future, release } = await occupy(pool, 'block');
    expect([future.cancel(), future.cancel()]).toEqual([true, false]);
    expect(await failureOf(future)).toBeInstanceOf(CancellationError);
    expect(pool.threads()).toMatchObject([{ state: 'running', task: { name: 'block' } }]);
    release();
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it('a settled future cannot be cancelled', async ({ start }) => {
    const future = start().submit('echo', 1);
    await future;
    expect(future.cancel()).toBe(false);
    expect(await future).toBe(1);
  });

  it("a signal's reason is the cause, and its listener is removed", async ({ start, occupy }) => {
    const pool = start();
    const controller = new AbortController();
    const { signal } = controller;
    await Promise.all(Array.from({ length: 50 }, () => pool.submit('echo', 1, { signal })));
    expect(getEventListeners(signal, 'abort')).toEqual([]);
    const { future } = await occupy(pool, 'awaitSignal', { signal });
    controller.abort('the client left');
    expect((await failureOf(future)).cause).toBe('the client left');
  });

  it('a task that is cancelled before it starts leaves the queue and never runs', async ({ start, occupy, latch }) => {
    const pool = start();
    const journal = latch();
    const controller = new AbortController();
    const record = (line, options) => pool.submit('record', { journal, line }, options);
    const { release } = await occupy(pool);
    const doomed = [
      record('cancelled'),
      record('aborted', { signal: controller.signal }),
      record('aborted beforehand', { signal: AbortSignal.abort() }),
    ];
    const kept = record('kept');
    doomed[0].cancel();
    controller.abort();
    expect(pool.stats().queueSize).toBe(1);
    release();
    await kept;
    for (const future of doomed) expect(await failureOf(future)).toBeInstanceOf(CancellationError);
    expect(notes(journal)).toEqual(['kept']);
  });

  it('shutdownNow interrupts a running broadcast, and cancels the next', async ({ start, latch }) => {
    const pool = start({ interruptGraceMs: Infinity });
    const [started, seen] = [latch(), latch()];
    const running = pool.broadcast('awaitSignal', { started, seen });
    const next = pool.broadcast('record', { journal: seen, line: 'next' });
    await opened(started);
    pool.shutdownNow();
    for (const broadcast of [running, next]) expect(await failureOf(broadcast)).toBeInstanceOf(CancellationError);
    await pool.close();
    expect(notes(seen)).toEqual(['CancellationError']);
  });

  it('an interrupted task counts as active until it stops', async ({ start, occupy }) => {
    const pool = start({ interruptGraceMs: Infinity });
    const { release } = await occupy(pool);
    pool.execute('echo');
    pool.shutdownNow();
    expect(pool.stats()).toMatchObject({ poolSize: 1, activeCount: 1, queueSize: 0, queuedBytes: 0 });
    release();
    await pool.close();
    expect(pool.stats()).toMatchObject({ poolSize: 0, activeCount: 0 });
  });

  it('queueTimeoutMs fails a task that is still waiting', async ({ start, occupy, latch }) => {
    const pool = start();
    const journal = latch();
    const { release } = await occupy(pool);
    const error = await failureOf(pool.submit('record', { journal, line: 'late' }, { queueTimeoutMs: 5 }));
    expect(error).toBeInstanceOf(TimeoutError);
    expect(error.message).toContain('queueTimeoutMs');
    release();
    await pool.close();
    expect(notes(journal)).toEqual([]);
  });

  it('queueTimeoutMs holds while the owner is busy', async ({ start, occupy, latch }) => {
    const pool = start();
    const journal = latch();
    const { release } = await occupy(pool);
    const late = failureOf(pool.submit('record', { journal, line: 'late' }, { queueTimeoutMs: 5 }));
    const next = pool.submit('record', { journal, line: 'next' });
    blockFor(10);
    release();
    if (subject.sharesMemory && !subject.inputsByMessage) blockUntil(() => isOpen(journal));
    expect(await late).toBeInstanceOf(TimeoutError);
    await next;
    expect(notes(journal)).toEqual(['next']);
  });

  it('queueTimeoutMs spares a task that has started', async ({ start, latch }) => {
    const pool = start();
    await pool.prestartAllCoreThreads();
    const ended = latch();
    await pool.submit('busy', { ms: 1100, ended }, { queueTimeoutMs: 1000 });
    expect(isOpen(ended)).toBe(true);
  });

  it('timeoutMs does not count the wait in the queue', async ({ start }) => {
    const pool = start();
    pool.execute('busy', { ms: 600 });
    expect(await pool.submit('echo', 'in time', { timeoutMs: 500 })).toBe('in time');
  });

  it('a timeout reaches a task that started while the owner was busy', async ({ start, latch }) => {
    const pool = start();
    await pool.prestartAllCoreThreads();
    const seen = latch();
    const future = pool.submit('pollInterrupt', { seen }, { timeoutMs: 10 });
    blockUntil(() => notes(seen).length > 0);
    expect(await failureOf(future)).toBeInstanceOf(TimeoutError);
    expect(notes(seen)).toEqual(['TimeoutError']);
  });

  it('a task that overran while the owner was busy has timed out', async ({ start, latch }) => {
    const pool = start();
    await pool.prestartAllCoreThreads();
    const ended = latch();
    const future = pool.submit('busy', { ms: 30, ended }, { timeoutMs: 10 });
    blockUntil(() => isOpen(ended));
    expect(await failureOf(future)).toBeInstanceOf(TimeoutError);
  });

  it('a timeout holds for a task from deep in the queue', async ({ start }) => {
    const pool = start({ interruptGraceMs: 10 });
    for (let count = 0; count < 2000; count++) pool.execute('echo', count);
    expect(await failureOf(pool.submit('spin', {}, { timeoutMs: 10 }))).toBeInstanceOf(TimeoutError);
    expect(await pool.submit('echo', 'after')).toBe('after');
  });

  it('the tasks behind one that loses its thread run once each, in order', async ({ start, occupy, latch }) => {
    const pool = start({ interruptGraceMs: 0 });
    const journal = latch();
    const { future } = await occupy(pool, 'spin');
    const lines = Array.from({ length: 50 }, (_, index) => String(index));
    const behind = lines.map((line) => pool.submit('record', { journal, line }));
    future.cancel();
    expect(await Promise.all(behind)).toEqual(lines);
    expect(notes(journal)).toEqual(lines);
  });

  it("an interrupt never reaches the thread's next task", async ({ start }) => {
    const pool = start({ interruptGraceMs: Infinity });
    await pool.prestartAllCoreThreads();
    for (let round = 0; round < 500; round++) {
      const first = pool.submit('echo', round);
      const next = pool.submit('isInterrupted');
      // Sweeps the cancellation across the first task's claim, run and end.
      for (const end = performance.now() + (round % 50) / 250; performance.now() < end; );
      first.cancel();
      expect(await next).toBe(false);
    }
  });

  it('the grace of a task that stopped does not cost the next its thread', async ({ start, occupy }) => {
    const pool = start({ interruptGraceMs: 500 });
    (await occupy(pool, 'pollInterrupt')).future.cancel();
    await pool.submit('busy', { ms: 600 });
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it('a failure that follows an interrupt is not swallowed', async ({ start, occupy, uncaught }) => {
    const pool = start({ interruptGraceMs: Infinity });
    (await occupy(pool, 'failOnInterrupt')).future.cancel();
    await pool.close();
    expect(uncaught.splice(0)).toMatchObject([{ error: { message: 'rollback failed' }, taskName: 'failOnInterrupt' }]);
  });

  it("leaving a stream runs its generator's finally block, and keeps the thread", async ({ start, latch }) => {
    const pool = start({ interruptGraceMs: 0 });
    const ended = latch();
    for await (const number of pool.stream('count', { ended })) if (number === 3) break;
    expect(await pool.submit('threadName')).toBe('test-1');
    expect(isOpen(ended)).toBe(true);
  });

  it('losing invokeAny never costs a task its thread', async ({ start, latch, exits }) => {
    const pool = start({ corePoolSize: 2, interruptGraceMs: 0 });
    const [started, ended] = [latch(), latch()];
    await pool.invokeAny([
      { name: 'busy', input: { ms: 200, started, ended } },
      { name: 'hold', input: { release: started } },
    ]);
    await pool.close();
    expect(isOpen(ended)).toBe(true);
    expect(exits.map((exit) => exit.reason)).toEqual(['shutdown', 'shutdown']);
  });

  // A process can be killed inside any call.
  if (subject.sharesMemory) {
    it("a thread stuck in native code is replaced and reported, and delays 'terminated'", async (bench) => {
      const pool = bench.start({ interruptGraceMs: 0 });
      const { future, release } = await bench.occupy(pool, 'nativeCall');
      future.cancel();
      expect(await pool.submit('threadName')).toBe('test-2');
      await until(() => bench.uncaught.length > 0);
      expect(bench.uncaught.splice(0)).toMatchObject([
        { error: expect.any(ThreadCrashError), threadName: 'test-1', taskName: 'nativeCall' },
      ]);
      const report = await pool.shutdownGracefully({ timeoutMs: 0, forceTimeoutMs: 10 });
      expect(report.terminated).toBe(false);
      expect(report.stuck.find((thread) => thread.name === 'test-1')).toMatchObject({
        state: 'terminating',
        task: { name: 'nativeCall' },
      });
      release();
      expect(await pool.awaitTermination()).toBe(true);
    });
  }
}
