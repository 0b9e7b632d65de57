import { ArrayQueue, SynchronousQueue } from '@threadwright/queues';
import { expect } from 'vitest';
import { note, notes, opened, until } from '../support/latch.mjs';
import { collect, LONG_BLOCK_MS, range, type Subject, testsOn } from './bench.js';

const MOST_PAUSED_GENERATORS = 64;

export function streaming(subject: Subject): void {
  const it = testsOn(subject);

  for (const [what, use] of Object.entries({
    submit: (pool, number) => pool.submit('echo', number),
    'a task with subtasks': (pool, number) => pool.submit('descend', number),
    'a task with a threadKey': (pool, number) => pool.submit('echo', number, { threadKey: number }),
    map: async (pool, number) => (await collect(pool.map('echo', [number, number])))[1],
    stream: async (pool, limit) => (await collect(pool.stream('count', { limit }, { ahead: 2 }))).length,
    broadcast: async (pool, number) => (await pool.broadcast('echo', number))[0],
  })) {
    it(`the loop of a stream can use the only thread for ${what}`, async ({ start }) => {
      const pool = start({ queue: new ArrayQueue(1) });
      const results = [];
      for await (const number of pool.stream('count', { limit: 20 }, { ahead: 4 }))
        results.push(await use(pool, number));
      expect(results).toEqual(range(20));
      expect(pool.stats()).toMatchObject({ largestPoolSize: 1, activeCount: 0, failedTaskCount: 0 });
    });
  }

  it('the loop of a long stream can wait for room in a pool with no queue', async ({ start }) => {
    const pool = start({ queue: new SynchronousQueue() });
    let sum = 0;
    for await (const number of pool.stream('count', { limit: 2500 }))
      sum += await (await pool.submitWhenReady('echo', number)).future;
    expect(sum).toBe((2500 * 2499) / 2);
  });

  it('the loop of a stream can use a thread that is due to be recycled', async ({ start }) => {
    const pool = start({ recycle: { afterTasks: 3 } });
    const results = [];
    for await (const number of pool.stream('count', { limit: 10 }, { ahead: 2 }))
      results.push(await pool.submit('echo', number));
    expect(results).toEqual(range(10));
    expect(await pool.submit('threadName')).toBe('test-2');
  });

  it('a generator stands at its yield while another task has its thread', async ({ start, occupy, latch }) => {
    const pool = start();
    const journal = latch();
    const values = pool.stream('yieldMegabytes', { journal }, { ahead: 1 });
    await values.next();
    const { release, future } = await occupy(pool);
    const yielded = notes(journal).length;
    const next = Promise.all([values.next(), values.next()]);
    await new Promise((resolve) => setTimeout(resolve, 30));
    expect(notes(journal).length).toBe(yielded);
    release();
    await Promise.all([future, next]);
    await values.return();
  });

  it('an interrupted generator stops although another task has its thread', async (bench) => {
    const pool = bench.start();
    const ended = bench.latch();
    const controller = new AbortController();
    const values = pool.stream('count', { ended }, { ahead: 1, signal: controller.signal });
    await values.next();
    const { release, future } = await bench.occupy(pool);
    controller.abort();
    await opened(ended);
    release();
    expect([await future, await pool.submit('threadName')]).toEqual(['test-1', 'test-1']);
    await values.return();
  });

  it('a task that computes after an await is not killed for a generator that stands still', async (bench) => {
    const pool = bench.start({ interruptGraceMs: 0 });
    const controller = new AbortController();
    const values = pool.stream('count', {}, { ahead: 1, signal: controller.signal });
    await values.next();
    const { release, future, seen } = await bench.occupy(pool, 'holdThenBlock');
    release();
    await opened(seen);
    controller.abort();
    setTimeout(() => note(seen, 'go on'), LONG_BLOCK_MS);
    expect(await future).toBe('test-1');
    await values.return();
  });

  it('a generator runs at most 8 MiB ahead', async ({ start, latch }) => {
    const pool = start();
    const journal = latch();
    const values = pool.stream('yieldMegabytes', { journal });
    await values.next();
    // This runs only once the generator stands still.
    await pool.submit('echo');
    expect(notes(journal).length).toBe(8);
    await values.return();
  });

  if (subject.sharesMemory) {
    it('a map starts no task while 128 MiB of results are unread, and leaves the pool to others', async (bench) => {
      const pool = bench.start();
      const results = pool.map('moveOut', Array(100).fill(16 << 20));
      await results.next();
      await pool.submit('echo');
      await until(() => pool.stats().activeCount === 0);
      expect(pool.stats().completedTaskCount).toBeLessThan(20);
      let count = 1;
      for await (const _ of results) count++;
      expect(count).toBe(100);
    });
  }

  it('a graceful shutdown lets a slow consumer finish', async ({ start }) => {
    const pool = start();
    const values = pool.stream('count', { limit: 50 }, { ahead: 2 });
    await values.next();
    await pool.submit('echo');
    const closed = pool.close();
    expect(await collect(values)).toEqual(range(50).slice(1));
    await closed;
  });

  it('a pool whose thread is full of paused generators says so, and goes on when one is closed', async (bench) => {
    const pool = bench.start();
    const streams = range(MOST_PAUSED_GENERATORS).map(() => pool.stream('count', {}, { ahead: 1 }));
    for (const stream of streams) await stream.next();
    const waiting = pool.submit('echo', 'ran');
    await until(() => bench.uncaught.length > 0);
    expect(bench.uncaught.splice(0)).toMatchObject([{ error: { code: 'ERR_THREADWRIGHT_STALLED' }, willRetry: true }]);
    await streams[0].return();
    expect(await waiting).toBe('ran');
    await Promise.all(streams.map((stream) => stream.return()));
  });
}
