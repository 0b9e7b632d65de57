import { CancellationError, RejectedExecutionError, TimeoutError } from '@threadwright/core';
import { ArrayQueue, PriorityQueue, SynchronousQueue } from '@threadwright/queues';
import { expect } from 'vitest';
import { isOpen, notes, open, opened, until } from '../support/latch.mjs';
import { collect, failureOf, range, type Subject, testsOn } from './bench.js';

/** `fibonacci` of 12 is 144, and takes this many tasks. */
const TASKS_FOR_12 = 465;

export function forking(subject: Subject): void {
  const it = testsOn(subject);

  for (const [what, options] of Object.entries({
    'one thread': () => ({}),
    'two shared threads': () => ({ corePoolSize: 2, tasksPerThread: 3 }),
    'a queue that holds nothing': () => ({ queue: new SynchronousQueue() }),
    'a queue that holds no bytes': () => ({ maxQueuedBytes: 1 }),
    'a priority queue': () => ({ corePoolSize: 2, queue: new PriorityQueue() }),
    'threads that are recycled': () => ({ recycle: { afterTasks: 100 } }),
  })) {
    it(`recursion finishes, depth first and with exact counts, on ${what}`, async ({ start }) => {
      let [alive, mostAlive] = [0, 0];
      const counter = {
        onSubmit() {
          mostAlive = Math.max(mostAlive, ++alive);
        },
        afterExecute: () => void alive--,
      };
      const pool = start({ ...options(), plugins: [counter] });
      expect(await pool.submit('fibonacci', 12)).toBe(144);
      expect(mostAlive).toBeLessThan(TASKS_FOR_12 / 3);
      expect(pool.stats()).toMatchObject({
        taskCount: TASKS_FOR_12,
        completedTaskCount: TASKS_FOR_12,
        activeCount: 0,
        queueSize: 0,
        queuedBytes: 0,
        rejectedCount: 0,
      });
    });
  }

  it('a deep chain and a wide fan both finish', async ({ start }) => {
    const pool = start();
    // More than the window of published tasks holds, where that is quick.
    const size = subject.sharesMemory && !subject.inputsByMessage ? 4500 : 200;
    expect(await pool.submit('descend', size)).toBe(size);
    expect(await pool.submit('fork', { calls: range(size).map((number) => ['echo', number]) })).toEqual(range(size));
  });

  it('subtasks spread over the threads', async ({ start, latch }) => {
    const [one, other] = [latch(), latch()];
    const calls = [
      ['block', { started: one, release: other }],
      ['block', { started: other, release: one }],
    ];
    expect((await start({ corePoolSize: 2 }).submit('fork', { calls })).sort()).toEqual(['test-1', 'test-2']);
  });

  it('neither a full queue nor shutdown refuses a subtask, and it goes before the queue', async ({ start, latch }) => {
    const pool = start({ queue: new ArrayQueue(1) });
    const [started, release, journal] = [latch(), latch(), latch()];
    const calls = ['a', 'b', 'c'].map((line) => ['record', { journal, line }]);
    const parent = pool.submit('fork', { calls, started, release });
    pool.execute('record', { journal, line: 'queued' });
    expect(await failureOf(pool.submit('echo'))).toBeInstanceOf(RejectedExecutionError);
    await opened(started);
    const report = pool.shutdownGracefully();
    open(release);
    expect(await parent).toEqual(['a', 'b', 'c']);
    expect(await report).toMatchObject({ terminated: true, unstarted: [], interrupted: [] });
    expect(notes(journal)).toEqual(['a', 'b', 'c', 'queued']);
  });

  it('recursion goes on through a broadcast, a resize, a recycling and a shutdown', async ({ start }) => {
    const pool = start({ corePoolSize: 2 });
    const results = Promise.all(range(6).map(() => pool.submit('fibonacci', 12)));
    await until(() => pool.stats().completedTaskCount > 0);
    const broadcast = pool.broadcast('echo', 1);
    pool.reconfigure({ corePoolSize: 1, maximumPoolSize: 1 });
    const recycled = pool.recycleThreads();
    await Promise.all([broadcast, recycled, pool.close()]);
    expect(await results).toEqual(Array(6).fill(144));
  });

  for (const how of ['cancel', 'timeoutMs', 'shutdownNow']) {
    it(`${how} of a parent cancels its descendants, running and queued`, async ({ start, latch, exits }) => {
      const pool = start({ interruptGraceMs: Infinity });
      await pool.prestartAllCoreThreads();
      const [started, seen] = [latch(), latch()];
      const calls = [
        ['awaitSignal', { started, seen }],
        ['record', { journal: seen, line: 'queued' }],
      ];
      const options = how === 'timeoutMs' ? { timeoutMs: 300 } : {};
      const parent = pool.submit('fork', { calls: [['fork', { calls }]] }, options);
      const failure = failureOf(parent);
      await Promise.race([opened(started), failure]);
      if (how === 'cancel') parent.cancel();
      if (how === 'shutdownNow') expect(pool.shutdownNow()).toEqual([]);
      expect(await failure).toBeInstanceOf(how === 'timeoutMs' ? TimeoutError : CancellationError);
      await pool.close();
      expect(notes(seen)).toEqual(isOpen(started) ? ['CancellationError'] : []);
      expect(exits).toMatchObject([{ reason: 'shutdown' }]);
    });
  }

  for (const exits of [false, true]) {
    it(`a parent that ${exits ? 'crashes' : 'throws'} takes its subtasks with it`, async ({ start, latch }) => {
      const pool = start({ corePoolSize: 2 });
      const latches = { started: latch(), seen: latch() };
      await failureOf(pool.submit('forkAndFail', { latches, exits }));
      await pool.whenIdle();
      expect(notes(latches.seen)).toEqual(['CancellationError']);
    });
  }

  it('cancel(false), cancelQueued and a pause all leave a parent able to finish', async ({ start, latch }) => {
    const pool = start();
    const [started, release, journal] = [latch(), latch(), latch()];
    const calls = [
      ['hold', { started, release }],
      ['record', { journal, line: 'ran' }],
    ];
    const parent = pool.submit('fork', { calls });
    await opened(started);
    pool.pause();
    parent.cancel(false);
    expect(pool.cancelQueued()).toEqual([]);
    open(release);
    await until(() => pool.stats().completedTaskCount === 1);
    expect(notes(journal)).toEqual([]);
    pool.resume();
    await pool.whenIdle();
    expect(notes(journal)).toEqual(['ran']);
  });

  for (const how of ['cancel', 'signal']) {
    it(`a parent can stop a subtask by ${how}`, async ({ start, latch }) => {
      const pool = start();
      const latches = { started: latch(), seen: latch() };
      expect(await pool.submit('forkAndCancel', { latches, how })).toBe('CancellationError');
      await pool.whenIdle();
      expect(notes(latches.seen)).toEqual(['CancellationError']);
    });
  }

  it("a subtask's failure, timeout or wrong option reaches its parent, also one that awaits in turn", async (bench) => {
    const pool = bench.start();
    const calls = [
      ['awaitSignal', { seen: bench.latch() }, { timeoutMs: 20 }],
      ['fail', 'whole'],
      ['missing'],
      ['echo', 1, { timeout: 1 }],
      ['echo', 1, { orderKey: 'parent' }],
    ];
    expect(await pool.submit('forkInTurn', calls, { orderKey: 'parent' })).toMatchObject([
      { name: 'TimeoutError' },
      { message: 'whole' },
      { code: 'ERR_THREADWRIGHT_UNKNOWN_TASK' },
      { code: 'ERR_THREADWRIGHT_INVALID_OPTION' },
      { code: 'ERR_THREADWRIGHT_INVALID_OPTION', message: expect.stringContaining('orderKey') },
    ]);
    expect((await failureOf(pool.submit('forkWithFunction'))).message).toMatch(/input of task "echo".*\.format/);
    expect((await failureOf(pool.broadcast('fibonacci', 2))).message).toBe('A broadcast cannot submit subtasks');
  });

  it('a subtask that nobody awaits runs, and its failure is reported once', async ({ start, uncaught }) => {
    const pool = start();
    await pool.submit('forkAndForget', ['fail', 'unseen']);
    await pool.close();
    expect(uncaught.splice(0)).toMatchObject([{ error: { message: 'unseen' } }]);
  });

  it('a crash in a subtask fails the parent that shares its thread, and nothing hangs', async ({ start }) => {
    const pool = start();
    const error = await failureOf(pool.submit('fork', { calls: [['exit', 1], ['echo']] }));
    expect(error.name).toBe('ThreadCrashError');
    await pool.whenIdle();
    expect(await pool.submit('fibonacci', 5)).toBe(5);
  });

  it('a subtask has its parent, its options and its keys', async ({ start, latch }) => {
    const submitted = [];
    const pool = start({ corePoolSize: 2, plugins: [{ onSubmit: (task) => void submitted.push(task) }] });
    await pool.submit('fork', { calls: [['echo', 1, { tag: 'mine', priority: 3 }]] });
    expect(submitted[1]).toMatchObject({ name: 'echo', tag: 'mine', priority: 3, parent: { id: 1, name: 'fork' } });
    expect(await pool.submit('forkAndMove', 1 << 20)).toEqual([0, 1 << 20]);

    const slots = await Promise.all(range(8).map((threadKey) => pool.submit('slot', 0, { threadKey })));
    const calls = range(8).map((threadKey) => ['slot', 0, { threadKey }]);
    expect(await pool.submit('fork', { calls }, { threadKey: 0 })).toEqual(slots);

    const journal = latch();
    await pool.submit('fork', { calls: range(4).map((line) => ['span', { journal, line }, { orderKey: 'k' }]) });
    expect(notes(journal).join('')).toBe('+0-0+1-1+2-2+3-3');
  });

  it("a subtask has its parent's callbacks, and a generator can have subtasks", async ({ start }) => {
    const pool = start();
    const calls = [['ask', { name: 'own' }]];
    expect(await pool.submit('fork', { calls }, { callbacks: { own: () => 'inherited' } })).toEqual(['inherited']);
    expect(await collect(pool.stream('forkAndYield', 50, { ahead: 2 }))).toEqual(range(50));
  });
}
