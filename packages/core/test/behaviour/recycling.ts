import { expect } from 'vitest';
import { notes } from '../support/latch.mjs';
import { range, type Subject, testsOn, threadPlugin } from './bench.js';

export function recycling(subject: Subject): void {
  const it = testsOn(subject);

  for (const when of ['running', 'shut down']) {
    it(`a thread runs exactly afterTasks tasks while the pool is ${when}`, async ({ start, exits }) => {
      const pool = start({ recycle: { afterTasks: 3 } });
      const futures = range(8).map(() => pool.submit('threadName'));
      if (when === 'shut down') pool.shutdown();
      expect(await Promise.all(futures)).toEqual([1, 1, 1, 2, 2, 2, 3, 3].map((id) => `test-${id}`));
      await pool.close();
      expect(exits.map(({ name, reason }) => `${name} ${reason}`).sort()).toEqual([
        'test-1 recycled',
        'test-2 recycled',
        'test-3 shutdown',
      ]);
    });
  }

  it('a thread above aboveHeapBytes finishes its task, and is replaced', async ({ start }) => {
    const pool = start({ recycle: { aboveHeapBytes: 40 << 20 } });
    const futures = [0, 0, 48, 0].map((megabytes) => pool.submit('retainMegabytes', megabytes));
    expect(await Promise.all(futures)).toEqual(['test-1', 'test-1', 'test-1', 'test-2']);
  });

  it('a recycled thread is torn down, and its replacement gets set-up and broadcasts', async ({ start, latch }) => {
    const journal = latch();
    const pool = start({ recycle: { afterTasks: 2 }, plugins: [threadPlugin({ journal })] });
    await pool.broadcast('record', { journal, line: 'broadcast' });
    await pool.invokeAll('echo', range(3));
    await pool.close();
    expect(notes(journal).sort()).toEqual([
      'broadcast',
      'broadcast',
      'test-1 setUp',
      'test-1 tearDown',
      'test-2 setUp',
      'test-2 tearDown',
    ]);
  });

  it('recycling in a flood loses and repeats nothing', async ({ start, latch }) => {
    const journal = latch();
    const pool = start({ corePoolSize: 2, recycle: { afterTasks: 300 } });
    expect(await Promise.all(range(3000).map((line) => pool.submit('record', { journal, line })))).toEqual(range(3000));
    expect(notes(journal).sort((a, b) => a - b)).toEqual(range(3000).map(String));
    expect(pool.stats().largestPoolSize).toBe(2);
  });
}
