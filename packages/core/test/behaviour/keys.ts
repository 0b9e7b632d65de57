import { CancellationError, RejectedExecutionError, TimeoutError } from '@threadwright/core';
import { ArrayQueue, PriorityQueue } from '@threadwright/queues';
import { expect } from 'vitest';
import { notes, until } from '../support/latch.mjs';
import { collect, failureOf, range, type Subject, testsOn } from './bench.js';

const slotsOf = (pool, keys) => Promise.all(keys.map((threadKey) => pool.submit('slot', 0, { threadKey })));

/** A key for each of a pool's two slots. */
async function keysOfSlots(pool) {
  const slots = await slotsOf(pool, range(20));
  return [slots.indexOf(1), slots.indexOf(2)];
}

export function keys(subject: Subject): void {
  const it = testsOn(subject);

  for (const [what, options] of Object.entries({
    'a priority queue': () => ({ queue: new PriorityQueue() }),
    'shared threads': () => ({ tasksPerThread: 4 }),
    'threads that are recycled': () => ({ recycle: { afterTasks: 30 } }),
  })) {
    it(`an orderKey keeps its order, whatever the priorities and outcomes, with ${what}`, async ({ start, latch }) => {
      const pool = start({ corePoolSize: 2, ...options() });
      const journals = new Map(['a', 1, '1'].map((key) => [key, latch()]));
      const futures = range(30).flatMap((line) =>
        [...journals].map(([orderKey, journal]) =>
          pool.submit(
            'span',
            { journal, line, fails: line % 7 === 0 },
            { orderKey, priority: line, threadKey: line % 3 === 0 ? line : undefined },
          ),
        ),
      );
      await Promise.allSettled(futures);
      for (const journal of journals.values())
        expect(notes(journal)).toEqual(range(30).flatMap((line) => [`+${line}`, `-${line}`]));
      expect(pool.stats()).toMatchObject({ completedTaskCount: 90, failedTaskCount: 15, queueSize: 0, queuedBytes: 0 });
    });
  }

  it('a task that waits for its key is queued, and holds up no other key', async ({ start, occupy }) => {
    const pool = start({ corePoolSize: 2, queue: new ArrayQueue(2) });
    const { release } = await occupy(pool, 'hold', { orderKey: 1 });
    const waiting = range(2).map((number) => pool.submit('echo', number, { orderKey: 1 }));
    expect(pool.stats()).toMatchObject({ activeCount: 1, queueSize: 2, taskCount: 3 });
    expect(pool.stats().queuedBytes).toBeGreaterThan(0);
    expect(pool.queuedTasks()).toMatchObject([
      { id: 2, orderKey: 1 },
      { id: 3, orderKey: 1 },
    ]);
    expect(await failureOf(pool.submit('echo', 2, { orderKey: 1 }))).toBeInstanceOf(RejectedExecutionError);
    expect(await pool.submit('echo', 'other', { orderKey: '1' })).toBe('other');
    const closed = pool.close();
    release();
    expect(await Promise.all(waiting)).toEqual([0, 1]);
    await closed;
  });

  it('a task that waits for its key can time out or be cancelled, and the rest keep their turn', async (bench) => {
    const pool = bench.start({ corePoolSize: 2 });
    const journal = bench.latch();
    const record = (line, options) => pool.submit('record', { journal, line }, { orderKey: 'k', ...options });
    const { release } = await bench.occupy(pool, 'hold', { orderKey: 'k' });
    const [cancelled, first, late] = [record('cancelled'), record('first'), record('late', { queueTimeoutMs: 5 })];
    cancelled.cancel();
    expect(await failureOf(late)).toBeInstanceOf(TimeoutError);
    const last = record('last');
    await pool.submit('record', { journal, line: 'other key' }, { orderKey: 'other' });
    release();
    await Promise.all([first, last]);
    expect(notes(journal)).toEqual(['other key', 'first', 'last']);
  });

  for (const how of ['shutdownNow', 'cancelQueued']) {
    it(`${how} returns tasks that wait for a key, with their keys`, async ({ start, occupy }) => {
      const pool = start();
      const { release } = await occupy(pool, 'hold', { orderKey: 'k' });
      const options = [{ orderKey: 'k' }, { threadKey: 5 }, {}, { orderKey: 'k', threadKey: 6 }];
      const futures = options.map((keys, input) => pool.submit('echo', input, keys));
      expect(pool[how]()).toEqual(options.map((keys, input) => ({ name: 'echo', input, priority: 0, ...keys })));
      for (const future of futures) expect(await failureOf(future)).toBeInstanceOf(CancellationError);
      release();
      await pool.whenIdle();
    });
  }

  it('the next task of a key starts only when an interrupted one has really stopped', async (bench) => {
    const pool = bench.start({ corePoolSize: 2, interruptGraceMs: Infinity });
    const deaf = await bench.occupy(pool, 'hold', { orderKey: 'k' });
    const next = bench.enqueue(pool, 'hold', { orderKey: 'k' });
    deaf.future.cancel();
    await pool.submit('echo');
    expect([next.hasStarted(), pool.stats().queueSize]).toEqual([false, 1]);
    deaf.release();
    next.release();
    await next.future;
  });

  it('a key is free once its thread has been killed or has crashed', async ({ start, exits }) => {
    const exitsAtStart = [];
    const plugins = [{ beforeExecute: ({ name }) => void (name === 'echo' && exitsAtStart.push(exits.length)) }];
    const pool = start({ corePoolSize: 2, interruptGraceMs: 0, plugins });
    const options = { orderKey: 'k' };
    const outcomes = await Promise.allSettled([
      pool.submit('spin', {}, { ...options, timeoutMs: 20 }),
      pool.submit('echo', 1, options),
      pool.submit('exit', 1, options),
      pool.submit('echo', 2, options),
    ]);
    expect(outcomes.map(({ value, reason }) => value ?? reason.name)).toEqual([
      'TimeoutError',
      1,
      'ThreadCrashError',
      2,
    ]);
    expect(exitsAtStart).toEqual([1, 2]);
  });

  it('a key stays taken while its task waits for subtasks or for its consumer', async ({ start, latch }) => {
    const pool = start();
    const journal = latch();
    const options = { orderKey: 'k' };
    const values = pool.stream('count', { limit: 9 }, { ...options, ahead: 1 });
    await values.next();
    const parent = pool.submit('fork', { calls: [['record', { journal, line: 'subtask' }]] }, options);
    const last = pool.submit('record', { journal, line: 'last' }, options);
    await pool.submit('record', { journal, line: 'no key' });
    await Promise.all([collect(values), parent, last]);
    expect(notes(journal)).toEqual(['no key', 'subtask', 'last']);
  });

  it('submissions that wait for room keep the order of their key', async ({ start, latch }) => {
    const pool = start({ corePoolSize: 2, queue: new ArrayQueue(1) });
    const journal = latch();
    const inputs = range(10).map((line) => ({ journal, line }));
    await collect(pool.map('span', inputs, { orderKey: 'k' }));
    expect(notes(journal)).toEqual(range(10).flatMap((line) => [`+${line}`, `-${line}`]));
  });

  it('threadKeys spread evenly, and keep their slots through a crash and a recycling', async ({ start }) => {
    const pool = start({ corePoolSize: 3 });
    const keys = range(600).map((number) => (number % 2 ? `customer-${number}` : number * 3));
    const slots = await slotsOf(pool, keys);
    for (const slot of [1, 2, 3]) expect(slots.filter((other) => other === slot).length).toBeGreaterThan(160);
    await failureOf(pool.submit('exit', 1, { threadKey: keys[0] }));
    const recycled = pool.recycleThreads();
    expect(await slotsOf(pool, keys)).toEqual(slots);
    await recycled;
    expect(await slotsOf(pool, keys)).toEqual(slots);
  });

  it('a task waits for the slot of its threadKey, by priority, and holds up no other', async (bench) => {
    const pool = bench.start({ corePoolSize: 2, queue: new PriorityQueue() });
    const [threadKey, otherKey] = await keysOfSlots(pool);
    const journal = bench.latch();
    const record = (line, options) => pool.submit('record', { journal, line }, { threadKey, ...options });
    const { release } = await bench.occupy(pool, 'block', { threadKey });
    const waiting = [record('low'), record('high', { priority: 1 })];
    record('cancelled').cancel();
    expect(await failureOf(record('late', { queueTimeoutMs: 5 }))).toBeInstanceOf(TimeoutError);
    expect(pool.stats()).toMatchObject({ activeCount: 1, queueSize: 2 });
    await record('other slot', { threadKey: otherKey });
    await record('no key', { threadKey: undefined });
    const closed = pool.close();
    release();
    await Promise.all([...waiting, closed]);
    expect(notes(journal)).toEqual(['other slot', 'no key', 'high', 'low']);
  });

  it('a threadKey gets no task past a full queue', async ({ start, occupy }) => {
    const pool = start({ queue: new ArrayQueue(1) });
    const { release } = await occupy(pool);
    const queued = pool.submit('echo', 'queued', { threadKey: 1 });
    pool.submit('echo', 0, { threadKey: 1 }).catch(() => {});
    expect(pool.stats()).toMatchObject({ activeCount: 1, queueSize: 1, rejectedCount: 1 });
    expect(pool.queuedTasks()).toMatchObject([{ name: 'echo' }]);
    release();
    await queued;
    const again = await occupy(pool);
    pool.execute('echo');
    expect(await failureOf(pool.submit('echo', 0, { threadKey: 1 }))).toBeInstanceOf(RejectedExecutionError);
    again.release();
  });

  it('tasks with a threadKey survive a resize, either way', async ({ start, occupy }) => {
    const pool = start({ corePoolSize: 2 });
    const [, threadKey] = await keysOfSlots(pool);
    const { release } = await occupy(pool, 'hold', { threadKey });
    const waiting = slotsOf(pool, Array(5).fill(threadKey));
    pool.reconfigure({ corePoolSize: 1, maximumPoolSize: 1 });
    release();
    expect(await waiting).toEqual(Array(5).fill(1));
    pool.reconfigure({ corePoolSize: 2, maximumPoolSize: 2 });
    expect(await slotsOf(pool, [threadKey])).toEqual([2]);
  });

  it('the slot of a threadKey gets a thread again after it has timed out', async ({ start }) => {
    const pool = start({ corePoolSize: 2, keepAliveMs: 10, allowCoreThreadTimeOut: true });
    const [, threadKey] = await keysOfSlots(pool);
    await until(() => pool.threads().length === 0);
    expect(await slotsOf(pool, [threadKey])).toEqual([2]);
  });
}
