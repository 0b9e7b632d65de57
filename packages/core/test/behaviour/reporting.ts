import { AsyncLocalStorage } from 'node:async_hooks';
import { expect } from 'vitest';
import { blockFor, blockUntil, isOpen, notes, open } from '../support/latch.mjs';
import { collect, deferred, failureOf, range, type Subject, testsOn } from './bench.js';

/** Blocks the owner until the journal has stopped growing, and returns its length. */
function blockUntilStill(journal) {
  blockUntil(() => isOpen(journal));
  for (let length = 0; ; length = notes(journal).length) {
    blockFor(100);
    if (notes(journal).length === length) return length;
  }
}

export function reporting(subject: Subject): void {
  const it = testsOn(subject);

  for (const fails of [false, true]) {
    it(`progress arrives in order, as copies, before the ${fails ? 'failure' : 'result'}`, async ({ start }) => {
      const steps = [];
      const future = start().submit('report', { count: 20_000, fails }, { onProgress: ({ step }) => steps.push(step) });
      const snapshot = () => [...steps];
      expect(await future.then(snapshot, snapshot)).toEqual(range(20_000));
    });
  }

  it('progress arrives from inside a synchronous loop, in the async context of the submission', async (bench) => {
    const storage = new AsyncLocalStorage();
    const pool = bench.start();
    const release = bench.latch();
    const seen = [];
    const onProgress = (value) => {
      seen.push([value, storage.getStore()]);
      open(release);
    };
    await storage.run('request', () => pool.submit('reportAndBlock', { release }, { onProgress }));
    expect(seen).toEqual([
      ['first', 'request'],
      ['last', 'request'],
    ]);
  });

  // A thread may be 72 MiB ahead, and a child process only as far as its pipe holds.
  for (const bytes of [64 << 10, 4 << 20]) {
    const count = ((subject.sharesMemory ? 176 : 16) << 20) / bytes;
    it(`a task waits for an owner that is behind with values of ${bytes} bytes`, async ({ start, latch }) => {
      const pool = start();
      await pool.prestartAllCoreThreads();
      const journal = latch();
      let received = 0;
      const future = pool.submit('reportBytes', { journal, bytes, count }, { onProgress: () => received++ });
      expect(blockUntilStill(journal)).toBeLessThan(count / 2);
      await future;
      expect(received).toBe(count);
    });
  }

  it('a slow listener holds its task back, and starves no timer', async ({ start, latch }) => {
    const pool = start({ interruptGraceMs: Infinity });
    const journal = latch();
    const timer = deferred();
    let received = 0;
    const onProgress = () => {
      blockFor(1);
      if (++received === 200) setTimeout(timer.resolve);
    };
    const future = pool.submit('reportBytes', { journal, bytes: 1 << 20, count: 100_000 }, { onProgress });
    await timer.promise;
    expect(notes(journal).length - received).toBeLessThan(100);
    expect(future.cancel()).toBe(true);
    await pool.close();
  });

  it('no progress follows a cancellation, even one by the listener', async ({ start }) => {
    const pool = start();
    let received = 0;
    const onProgress = () => {
      blockFor(20);
      if (++received === 2) future.cancel();
    };
    const future = pool.submit('report', { count: 200_000 }, { onProgress });
    await failureOf(future);
    await pool.whenIdle();
    expect(received).toBe(2);
  });

  it('a listener that throws or rejects is reported, and harms no task', async ({ start, uncaught }) => {
    const onProgress = ({ step }) => (step === 0 ? expect.fail('threw') : Promise.reject(new Error('rejected')));
    expect(await start().submit('report', { count: 2 }, { onProgress })).toBe('done');
    await new Promise(setImmediate);
    expect(uncaught.splice(0)).toMatchObject(
      ['threw', 'rejected'].map((message) => ({ error: { message }, hook: 'onProgress', taskName: 'report' })),
    );
  });

  it('progress is copied only for a listener', async ({ start }) => {
    const pool = start();
    await pool.submit('reportFunction');
    expect((await failureOf(pool.submit('reportFunction', 0, { onProgress() {} }))).message).toBe(
      'In the progress of task "reportFunction", a function at .format cannot be copied',
    );
  });

  it('map and stream take onProgress', async ({ start }) => {
    const pool = start();
    const seen = [];
    const onProgress = (value) => seen.push(value);
    await collect(pool.map('report', [{ count: 1 }, { count: 1 }], { onProgress }));
    expect(await collect(pool.stream('reportAndYield', 3, { onProgress, ahead: 1 }))).toEqual([0, 1, 2]);
    expect(seen).toEqual([{ step: 0 }, { step: 0 }, 0, 1, 2]);
  });
}
