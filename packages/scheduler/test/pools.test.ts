import { getEventListeners, once } from 'node:events';
import {
  AsyncPoolExecutor,
  CancellationError,
  exceptionNow,
  futureState,
  RejectedExecutionError,
  resultNow,
  ThreadPoolExecutor,
  TimeoutError,
} from '@threadwright/core';
import { discardOldestPolicy, discardPolicy } from '@threadwright/policies';
import { ArrayQueue } from '@threadwright/queues';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Scheduler } from '../src/index.js';
import { echo, fail, hold, report } from './fixtures/tasks.mjs';
import { until } from './support.js';

const tasks = { echo, fail, hold, report };
const HOUR = 3_600_000;

function newGate({ ignoresInterrupt = false } = {}) {
  const cells = new Int32Array(new SharedArrayBuffer(12));
  cells[2] = Number(ignoresInterrupt);
  const entries = () => Atomics.load(cells, 0);
  return { cells, entries, entered: (count = 1) => until(() => entries() >= count), open: () => cells.fill(1, 1, 2) };
}

/** `call` gives the arguments that name a task on this kind of pool. */
function open(kind, options = {}) {
  const reports = [];
  const shared = { maximumPoolSize: 1, interruptGraceMs: Infinity, onUncaughtError: (error) => reports.push(error) };
  const pool =
    kind === 'threads'
      ? new ThreadPoolExecutor({ tasks: new URL('./fixtures/tasks.mjs', import.meta.url), ...shared, ...options })
      : new AsyncPoolExecutor({ ...shared, ...options });
  const call = (name, input) =>
    kind === 'threads' ? [name, input] : [{ [name]: (context) => tasks[name](input, context) }[name]];
  const scheduler = new Scheduler(pool);
  onTestFinished(async () => {
    scheduler.shutdownNow();
    pool.shutdownNow();
    await pool.close();
  });

  /** Occupies the thread and the one place in the queue. */
  async function fill() {
    const gate = newGate();
    pool.execute(...call('hold', gate.cells));
    await gate.entered();
    const queued = pool.submit(...call('echo', 'queued'));
    return { gate, queued };
  }
  return { pool, scheduler, call, reports, fill };
}

describe.each(['threads', 'closures'])('on %s', (kind) => {
  test('a delayed task gives its outcome, and never starts early', async () => {
    const { scheduler, call } = open(kind);
    const dueAt = performance.now() + 30;
    let startedAt = 0;
    scheduler.pool.use({ beforeExecute: (_, start) => ({ startedAt } = start) });
    const future = scheduler.schedule(...call('echo', 7), { delayMs: 30 });
    expect([await future, future.cancel()]).toEqual([7, false]);
    expect(startedAt).toBeGreaterThanOrEqual(dueAt);
    await expect(scheduler.schedule(...call('fail'), { delayMs: -5 })).rejects.toThrow(RangeError);
  });

  test('task options reach the pool', async () => {
    const { pool, scheduler, call } = open(kind);
    const seen = [];
    pool.use({ onSubmit: ({ name, priority, tag }) => seen.push({ name, priority, tag }) });
    const future = scheduler.schedule(...call('hold', newGate().cells), {
      delayMs: 1,
      priority: 3,
      tag: 'mine',
      timeoutMs: 5,
    });
    await expect(future).rejects.toThrow(TimeoutError);
    expect(seen).toEqual([{ name: 'hold', priority: 3, tag: 'mine' }]);
  });

  test('a run that timed out is not overlapped while it runs on', async () => {
    const { pool, scheduler, call, reports } = open(kind, { maximumPoolSize: 2 });
    const gate = newGate({ ignoresInterrupt: true });
    // A task that a hook submits inside the run's submission must not be taken for the run.
    pool.use({ onSubmit: ({ name }) => name === 'hold' && pool.execute(...call('echo')) });
    const job = scheduler.scheduleAtFixedRate(...call('hold', gate.cells), { periodMs: 1, timeoutMs: 1 });
    await until(() => reports.length > 0);
    await scheduler.schedule(...call('echo'), { delayMs: 20 });
    expect([gate.entries(), job.runCount, reports]).toEqual([1, 1, [expect.any(TimeoutError)]]);
    gate.open();
    await gate.entered(2);
  });

  test('a full pool delays a run, and does not ask the policy', async () => {
    const { pool, scheduler, call, fill } = open(kind, { queue: new ArrayQueue(1), rejectionPolicy: discardPolicy() });
    const { gate } = await fill();
    const futures = [1, 2, 3].map((id) => scheduler.schedule(...call('echo', id), { delayMs: 0 }));
    await until(() => pool.stats().waitingCount === 3);
    expect([futures[1].cancel(), pool.stats().waitingCount]).toEqual([true, 2]);
    gate.open();
    expect(await Promise.all([futures[0], futures[2]])).toEqual([1, 3]);
    expect(pool.stats().rejectedCount).toBe(0);
  });

  test('a run that is evicted from the queue is submitted again', async () => {
    const options = { queue: new ArrayQueue(2), rejectionPolicy: discardOldestPolicy() };
    const { pool, scheduler, call, fill, reports } = open(kind, options);
    const { gate, queued } = await fill();
    queued.cancel();
    const future = scheduler.schedule(...call('echo', 'kept'), { delayMs: 0 });
    const job = scheduler.scheduleAtFixedRate(...call('echo'), { periodMs: HOUR });
    await until(() => pool.stats().queueSize === 2);
    for (const _ of [1, 2]) pool.execute(...call('echo'));
    expect(pool.stats().rejectedCount).toBe(2);
    gate.open();
    expect(await future).toBe('kept');
    await until(() => job.runCount === 1);
    expect(reports).toEqual([]);
  });

  test('cancel interrupts a run that has started', async () => {
    const { scheduler, call, reports } = open(kind);
    const gate = newGate();
    const future = scheduler.schedule(...call('hold', gate.cells), { delayMs: 0 });
    const job = scheduler.scheduleWithFixedDelay(...call('hold', gate.cells), { delayMs: 1 });
    await gate.entered();
    expect([future.cancel(), future.cancel(), future.quiet]).toEqual([true, false, true]);
    await expect(future).rejects.toThrow(CancellationError);
    await gate.entered(2);
    expect([job.cancel(), job.cancel(), job.isCancelled()]).toEqual([true, false, true]);
    await scheduler.close();
    expect([gate.entries(), reports]).toEqual([2, []]);
  });

  test('a signal cancels all of its tasks through one listener', async () => {
    const { scheduler, call } = open(kind);
    const controller = new AbortController();
    const { signal } = controller;
    const gate = newGate();
    const futures = [0, HOUR].map((delayMs) => scheduler.schedule(...call('hold', gate.cells), { delayMs, signal }));
    const job = scheduler.scheduleAtFixedRate(...call('echo'), { periodMs: 1, signal });
    await gate.entered();
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    controller.abort('enough');
    futures.push(scheduler.schedule(...call('echo'), { delayMs: 0, signal }));
    for (const future of futures) await expect(future).rejects.toMatchObject({ cause: 'enough' });
    expect([job.isCancelled(), scheduler.pendingCount, getEventListeners(signal, 'abort')]).toEqual([true, 0, []]);
    await scheduler.close();
  });

  test('shutdown ends periodic tasks, lets a run finish and delayed tasks run, and leaves the pool open', async () => {
    const { pool, scheduler, call } = open(kind);
    const gate = newGate();
    const running = scheduler.scheduleAtFixedRate(...call('hold', gate.cells), { periodMs: 1 });
    await until(() => running.runCount === 1);
    const queued = scheduler.scheduleAtFixedRate(...call('echo'), { periodMs: 1 });
    await until(() => pool.stats().queueSize === 1);
    const delayed = scheduler.schedule(...call('echo', 'late'), { delayMs: 20 });
    scheduler.shutdown();

    await expect(scheduler.schedule(...call('echo'), { delayMs: 0 })).rejects.toThrow(RejectedExecutionError);
    expect(() => scheduler.scheduleAtFixedRate(...call('echo'), { periodMs: 1 })).toThrow('it is shut down');
    expect([await scheduler.awaitTermination(1), scheduler.state]).toEqual([false, 'shutdown']);
    gate.open();
    await scheduler[Symbol.asyncDispose]();
    expect([await delayed, running.runCount, queued.runCount]).toEqual(['late', 1, 0]);
    expect([scheduler.state, pool.state, pool.stats().failedTaskCount]).toEqual(['terminated', 'running', 0]);
  });

  test('the deadline of a graceful shutdown cancels its own tasks, wherever they are, and says which', async () => {
    const { pool, scheduler, call } = open(kind, { queue: new ArrayQueue(2) });
    const gate = newGate();
    const schedule = (name, input, options) => scheduler.schedule(...call(name, input), { delayMs: 0, ...options });
    const futures = [schedule('echo', 3, { delayMs: HOUR, priority: 3 }), schedule('hold', gate.cells)];
    await gate.entered();
    const other = pool.submit(...call('echo', 'other'));
    futures.push(schedule('echo', 1, { priority: 1 }), schedule('echo', 2, { priority: 2 }));
    await until(() => pool.stats().waitingCount === 1);

    const report = await scheduler.shutdownGracefully({ timeoutMs: 1, forceTimeoutMs: Infinity });
    expect(report).toMatchObject({
      terminated: true,
      interrupted: [{ name: 'hold', periodic: false }],
      unstarted: [1, 2, 3].map((id) => ({ priority: id, input: kind === 'threads' ? id : expect.any(Function) })),
    });
    expect(report.unstarted.map(({ remainingMs }) => remainingMs > 0)).toEqual([false, false, true]);
    for (const future of futures) await expect(future).rejects.toThrow(CancellationError);
    expect(await other).toBe('other');
  });

  test('shutdownNow returns periodic tasks too, and termination waits for a run to really stop', async () => {
    const { scheduler, call } = open(kind);
    const gate = newGate({ ignoresInterrupt: true });
    scheduler.schedule(...call('hold', gate.cells), { delayMs: 0 });
    scheduler.scheduleAtFixedRate(...call('echo'), { initialDelayMs: HOUR, periodMs: 1 });
    await gate.entered();
    expect(scheduler.shutdownNow()).toMatchObject([{ name: 'echo', periodic: true }]);
    expect([await scheduler.awaitTermination(5), scheduler.state]).toEqual([false, 'stop']);
    gate.open();
    expect(await scheduler.awaitTermination()).toBe(true);
  });

  test.each(['shutdown', 'shutdownNow'])("the pool's own %s says which delayed tasks it strands", async (method) => {
    const { pool, scheduler, call, fill, reports } = open(kind, { queue: new ArrayQueue(1) });
    const { gate } = await fill();
    const futures = [0, HOUR].map((delayMs) => scheduler.schedule(...call('echo'), { delayMs }));
    const job = scheduler.scheduleAtFixedRate(...call('fail'), { periodMs: 1 });
    await until(() => pool.stats().waitingCount === 2);
    pool[method]();
    gate.open();
    await expect(futures[0]).rejects.toThrow(RejectedExecutionError);
    await expect(futures[1]).rejects.toThrow(CancellationError);
    expect([await scheduler.awaitTermination(), job.isCancelled()]).toEqual([true, true]);
    expect(reports).toHaveLength(1);
    expect(reports[0].message).toContain('1 will never run ("echo")');
    expect(reports[0].unstarted).toMatchObject([{ name: 'echo' }]);
    expect(new Scheduler(pool).state).toBe('terminated');
  });

  test('a wrong task option is refused when the task is scheduled, not when it is due', async () => {
    const { scheduler, call } = open(kind);
    const wrong = [{ priority: 'high' }, { orderKey: {} }, { callbacks: { a: 1 } }, { onProgress: 1 }, { timeout: 1 }];
    for (const options of kind === 'threads' ? wrong : [...wrong, { threadKey: 1 }, { transfer: [] }]) {
      const [name] = Object.keys(options);
      const future = scheduler.schedule(...call('echo'), { delayMs: HOUR, ...options });
      expect(exceptionNow(future).message).toContain(name);
      expect(() => scheduler.scheduleAtFixedRate(...call('echo'), { periodMs: HOUR, ...options })).toThrow(name);
    }
    expect(scheduler.pendingCount).toBe(0);
  });

  test('each run has the callbacks, the listener and the key', async () => {
    const { pool, scheduler, call } = open(kind, { maximumPoolSize: 2, corePoolSize: 2 });
    const gate = newGate();
    pool.execute(...call('hold', gate.cells), { orderKey: 'k' });
    const heard = [];
    const options = { orderKey: 'k', callbacks: { twice: (n) => 2 * n }, onProgress: (n) => heard.push(n) };
    const job = scheduler.scheduleWithFixedDelay(...call('report', 4), { delayMs: 1, ...options });
    await until(() => pool.queuedTasks().length === 1);
    expect(job.runCount).toBe(0);
    gate.open();
    await until(() => heard.length >= 2);
    job.cancel();
    expect(heard.slice(0, 2)).toEqual([8, 8]);
    scheduler.schedule(...call('echo'), { delayMs: HOUR, orderKey: 0 });
    expect(scheduler.shutdownNow()).toMatchObject([{ name: 'echo', orderKey: 0 }]);
  });

  test("a future answers futureState, resultNow and exceptionNow as a pool's does", async () => {
    const { scheduler, call } = open(kind);
    const futures = [
      ['echo', 0],
      ['fail', 0],
      ['echo', HOUR],
      ['echo', HOUR],
    ].map(([name, delayMs]) => scheduler.schedule(...call(name, 7), { delayMs }));
    futures[2].cancel();
    await Promise.allSettled(futures.slice(0, 3));
    expect(futures.map(futureState)).toEqual(['success', 'failed', 'cancelled', 'running']);
    expect([resultNow(futures[0]), exceptionNow(futures[1]).message]).toEqual([7, 'task failed']);
  });

  test('a pause delays a run, and cancelQueued costs a schedule that run only', async () => {
    const { pool, scheduler, call } = open(kind);
    pool.pause();
    const once = scheduler.schedule(...call('echo'), { delayMs: 0 });
    const job = scheduler.scheduleWithFixedDelay(...call('echo'), { delayMs: 1 });
    await until(() => pool.stats().queueSize === 2);
    pool.cancelQueued();
    await expect(once).rejects.toBeInstanceOf(CancellationError);
    pool.resume();
    await until(() => job.runCount > 0);
    expect(job.failedCount).toBe(0);
  });

  test('wrong arguments are named', async () => {
    const { pool, scheduler, call } = open(kind);
    expect(() => new Scheduler({})).toThrow('pool must be a ThreadPoolExecutor or an AsyncPoolExecutor');
    expect(() => new Scheduler(pool, { demon: true })).toThrow('Unknown option demon');
    for (const delayMs of [undefined, Number.NaN, Infinity, '5']) {
      await expect(scheduler.schedule(...call('echo'), { delayMs })).rejects.toThrow('delayMs must be a finite number');
    }
    await expect(scheduler.schedule(...call('echo'), 5)).rejects.toThrow('options must be an object, but is 5');
    await expect(scheduler.schedule(5)).rejects.toThrow(/^A task.* must be a/);
    await expect(scheduler.schedule(...call('echo'), { delayMs: 0, signal: 1 })).rejects.toThrow('an AbortSignal');
    await expect(scheduler.schedule(...call('echo'), { delayMs: 0, timeout: 1 })).rejects.toThrow('Unknown option');
    expect(() => scheduler.scheduleAtFixedRate(...call('echo'), { periodMs: 0 })).toThrow(RangeError);
    expect(() => scheduler.scheduleWithFixedDelay(...call('echo'), { periodMs: 1 })).toThrow('delayMs must be');
    await scheduler.close();
  });
});

describe('an input', () => {
  test('is copied when it is scheduled', async () => {
    const { scheduler } = open('threads');
    const input = { list: [1], bytes: Buffer.alloc(200_000, 1) };
    const future = scheduler.schedule('echo', input, { delayMs: 1 });
    input.list.push(2);
    input.bytes.fill(2);
    const { list, bytes } = await future;
    expect([list, bytes.equals(Buffer.alloc(200_000, 1))]).toEqual([[1], true]);
  });

  test('is refused at once if it cannot be copied', async () => {
    const { scheduler } = open('threads');
    await expect(scheduler.schedule('echo', { run() {} }, { delayMs: HOUR })).rejects.toMatchObject({
      name: 'DataCloneError',
    });
    expect(() => scheduler.scheduleAtFixedRate('echo', Symbol(), { periodMs: 1 })).toThrow();
    expect(scheduler.pendingCount).toBe(0);
  });

  test.each([8, 1 << 20])(
    'gives up a transferred buffer of %i bytes at once, and each run gets it whole',
    async (size) => {
      const { scheduler, reports } = open('threads');
      const { buffer } = new Uint8Array(size).fill(7);
      const job = scheduler.scheduleWithFixedDelay('echo', buffer, { delayMs: 1, transfer: [buffer] });
      expect(buffer.byteLength).toBe(0);
      await until(() => job.runCount > 1 && scheduler.pendingCount === 1);
      const [{ input }] = scheduler.shutdownNow();
      expect([input.byteLength, new Uint8Array(input).at(-1), reports]).toEqual([size, 7, []]);
    },
  );

  test('can move a port to a delayed task, but not to a periodic one', async () => {
    const { scheduler } = open('threads');
    const { port1, port2 } = new MessageChannel();
    const transfer = [port2];
    expect(() => scheduler.scheduleAtFixedRate('reply', port2, { periodMs: 1, transfer })).toThrow('one run only');
    await scheduler.schedule('reply', port2, { delayMs: 1, transfer });
    expect((await once(port1, 'message'))[0]).toBe('hello');
    port1.close();
  });
});
