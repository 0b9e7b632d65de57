import { childProcesses } from '@threadwright/process';
import { PriorityQueue } from '@threadwright/queues';
import fc from 'fast-check';
import { beforeEach, describe, expect } from 'vitest';
import { failureOf, range, testsOn } from '../../core/test/behaviour/bench.js';
import { blockUntil, isOpen, notes, open, opened } from '../../core/test/support/latch.mjs';

/** The inputs that children have been sent ahead since the last recall, as text. */
let sentAhead = [];
let grantsFail = false;
beforeEach(() => {
  sentAhead = [];
  grantsFail = false;
});

const it = testsOn({
  sharesMemory: false,
  threadFactory({ recycle }) {
    const factory = childProcesses({ recycle });
    const newThread = (request) => {
      const thread = factory.newThread(request);
      return {
        sharesMemory: false,
        pid: thread.pid,
        terminate: () => thread.terminate(),
        send(message) {
          // A task that is sent ahead is its bytes alone. One for a free place is a whole packed value.
          const inputs = message.type === 'offer' ? message.offers.map(([, , input]) => input) : [];
          sentAhead.push(...inputs.filter((input) => input.bytes === undefined));
          thread.send(message);
        },
        permits: {
          grant: (count) => !grantsFail && thread.permits.grant(count),
          revoke() {
            sentAhead = [];
            return thread.permits.revoke();
          },
        },
      };
    };
    return { ...factory, newThread };
  },
});

const lines = (count) => range(count).map(String);
const flood = (pool) => range(500).map((number) => pool.submit('echo', number));

/** Resolves once a child is blocked in one task, and has been sent `ahead` of the 200 behind it, which note 0, 1, 2... */
async function blockWithTasksAhead(pool, latch, ahead = 2) {
  for (;;) {
    const [started, release, journal] = [latch(), latch(), latch()];
    const quick = flood(pool);
    const blocked = pool.submit('block', { started, release });
    const behind = lines(200).map((line) => pool.submit('record', { journal, line }));
    await Promise.all([...quick, opened(started)]);
    const isAhead = (path) => sentAhead.filter((input) => input.includes(path)).length;
    if (isAhead(release) > 0 && isAhead(journal) >= ahead) return { blocked, behind, journal, release };
    // A pause can make a quick task look slow, and then none is sent ahead for a while.
    open(release);
    await Promise.all([blocked, ...behind]);
  }
}

describe.runIf(process.platform === 'linux')('a task that was sent ahead', () => {
  it('can be cancelled, and the others keep their order', async ({ start, latch }) => {
    const pool = start();
    const { behind, journal, release } = await blockWithTasksAhead(pool, latch);
    expect(behind[1].cancel()).toBe(true);
    open(release);
    await pool.close();
    expect(notes(journal)).toEqual(lines(200).toSpliced(1, 1));
  });

  it('is returned by shutdownNow, and never runs', async ({ start, latch }) => {
    const pool = start();
    const { journal, release } = await blockWithTasksAhead(pool, latch);
    expect(pool.shutdownNow().map(({ input }) => input.line)).toEqual(lines(200));
    open(release);
    await pool.close();
    expect(notes(journal)).toEqual([]);
  });

  it('is overtaken by one of a higher priority', async ({ start, latch }) => {
    const pool = start({ queue: new PriorityQueue() });
    const { journal, release } = await blockWithTasksAhead(pool, latch);
    pool.execute('record', { journal, line: 'urgent' }, { priority: 1 });
    open(release);
    await pool.close();
    expect(notes(journal)).toEqual(['urgent', ...lines(200)]);
  });

  it('survives the death of its child', async ({ start, latch, exits }) => {
    const pids = [];
    const pool = start({ plugins: [{ onThreadStart: (thread) => void pids.push(thread.pid) }] });
    const { blocked, behind, journal } = await blockWithTasksAhead(pool, latch);
    process.kill(pids[0], 'SIGKILL');
    expect(await failureOf(blocked)).toMatchObject({ name: 'ThreadCrashError' });
    expect(await Promise.all(behind)).toEqual(lines(200));
    expect([notes(journal), exits.length]).toEqual([lines(200), 1]);
  });

  it('goes to another child when the one before it is slow', async ({ start, latch }) => {
    const pool = start({ corePoolSize: 2 });
    const { blocked, behind, journal, release } = await blockWithTasksAhead(pool, latch);
    await Promise.all(behind);
    expect(notes(journal).sort()).toEqual(lines(200).sort());
    open(release);
    await blocked;
  });

  it('does not hide the running task, or when it began', async ({ start, latch }) => {
    const pool = start();
    const { release } = await blockWithTasksAhead(pool, latch);
    const beforeLook = performance.now();
    expect(pool.threads()[0]).toMatchObject({
      task: { name: 'block' },
      startedAt: expect.toSatisfy((time) => time < beforeLook),
    });
    open(release);
    await pool.close();
  });

  it('shows that the one before it has ended, so that one is too late to cancel', async ({ start, latch }) => {
    const pool = start({ interruptGraceMs: 0 });
    const { blocked, behind, journal, release } = await blockWithTasksAhead(pool, latch);
    open(release);
    blockUntil(() => isOpen(journal));
    expect(blocked.cancel()).toBe(false);
    expect(await blocked).toBe('test-1');
    expect(await Promise.all(behind)).toEqual(lines(200));
    expect(notes(journal)).toEqual(lines(200));
  });

  it('runs once if it is recalled with many results unread', async ({ start, latch }) => {
    const pool = start();
    const { behind, journal, release } = await blockWithTasksAhead(pool, latch, 24);
    open(release);
    blockUntil(() => notes(journal).length >= 20);
    pool.threads();
    expect([await Promise.all(behind), notes(journal)]).toEqual([lines(200), lines(200)]);
  });

  it('keeps its result if it ended before shutdownNow', async ({ start, latch }) => {
    const pool = start();
    const { behind, journal, release } = await blockWithTasksAhead(pool, latch, 24);
    open(release);
    blockUntil(() => notes(journal).length >= 20);
    pool.shutdownNow();
    expect(await Promise.all(behind.slice(0, 19))).toEqual(lines(19));
    await pool.close();
  });

  it('can be taken back after permits have run out', async ({ start, latch }) => {
    const pool = start();
    const { behind, journal, release } = await blockWithTasksAhead(pool, latch);
    grantsFail = true;
    open(release);
    // The owner tries for more when half are left.
    const looks = behind.map((future, line) => future.then(() => line >= 35 && pool.threads()));
    await Promise.all(looks);
    expect([await Promise.all(behind), notes(journal)]).toEqual([lines(200), lines(200)]);
  });

  it('is left for the next child by one that is recycled', async ({ start, exits }) => {
    const pool = start({ recycle: { afterTasks: 150 } });
    const names = await Promise.all(range(400).map(() => pool.submit('threadName')));
    expect(names).toEqual(range(400).map((index) => `test-${Math.floor(index / 150) + 1}`));
    await pool.close();
    expect(exits.map(({ reason }) => reason).sort()).toEqual(['recycled', 'recycled', 'shutdown']);
  });

  it('runs at most once, and only if the owner says that it started, whatever comes between', async (bench) => {
    const step = fc.record({
      submit: fc.nat(300),
      priority: fc.constantFrom(0, 0, 0, 1),
      awaitedTenths: fc.nat(9),
      action: fc.constantFrom('nothing', 'cancel', 'cancel', 'look', 'broadcast', 'resize'),
    });
    const play = async (steps) => {
      const journal = bench.latch();
      const begun = new Set();
      const afterExecute = ({ tag }, { startedAt }) => void (startedAt === undefined || begun.add(tag));
      const pool = bench.start({ corePoolSize: 2, queue: new PriorityQueue(), plugins: [{ afterExecute }] });
      const futures = [];
      for (const { submit, priority, awaitedTenths, action } of steps) {
        const batch = range(submit).map((index) => {
          const line = String(futures.length + index);
          const future = pool.submit('record', { journal, line }, { priority, tag: line });
          future.then(
            (result) => expect(result).toBe(line),
            (error) => expect(error.name).toBe('CancellationError'),
          );
          return future;
        });
        futures.push(...batch);
        await batch[Math.floor((awaitedTenths * submit) / 10)];
        if (action === 'cancel') for (const [index, future] of batch.entries()) if (index % 3 === 0) future.cancel();
        if (action === 'look') pool.threads();
        if (action === 'broadcast') await pool.broadcast('echo');
        if (action === 'resize')
          pool.reconfigure({ corePoolSize: 1 + (submit % 2), maximumPoolSize: 1 + (submit % 2) });
      }
      const unstarted = pool.shutdownNow().map(({ input }) => input.line);
      await pool.close();
      const ran = new Set(notes(journal));
      expect(ran.size).toBe(notes(journal).length);
      expect(unstarted.filter((line) => ran.has(line))).toEqual([]);
      expect([...ran].filter((line) => !begun.has(line))).toEqual([]);
    };
    const steps = fc.array(step, { minLength: 10, maxLength: 30 });
    await fc.assert(fc.asyncProperty(steps, play), { seed: 20270104, numRuns: 5, endOnFailure: true });
  });
});
