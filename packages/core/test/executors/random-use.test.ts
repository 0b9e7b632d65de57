import { setImmediate as nextTurn } from 'node:timers/promises';
import { setEnvironmentData } from 'node:worker_threads';
import { ArrayQueue, PriorityQueue } from '@threadwright/queues';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sharedWords, threadPool } from './support.js';

const MOST_TASKS = 100_000;

const step = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      submit: fc.integer({ min: 1, max: 200 }),
      bytes: fc.constantFrom(0, 0, 0, 700, 9000, 300_000),
      priority: fc.nat(3),
    }),
  },
  { weight: 4, arbitrary: fc.record({ cancel: fc.integer({ min: 1, max: 7 }) }) },
  { weight: 1, arbitrary: fc.record({ core: fc.nat(3), extra: fc.nat(1) }) },
  { weight: 4, arbitrary: fc.record({ wait: fc.constantFrom('turn', 'last') }) },
);

async function play(priorities, capacity, steps) {
  const runs = sharedWords(MOST_TASKS);
  setEnvironmentData('runs', runs);
  const ends = new Uint8Array(MOST_TASKS);
  const pool = threadPool({
    tasks: new URL('./counted.mjs', import.meta.url),
    queue: priorities ? new PriorityQueue({ capacity }) : new ArrayQueue(capacity),
    keepAliveMs: 5,
    plugins: [{ afterExecute: (task) => ends[task.tag]++ }],
  });
  await pool.prestartAllCoreThreads();
  const futures = [];
  const outcomes = [];
  for (const { submit, bytes, priority, cancel, core, extra, wait } of steps) {
    for (let left = bytes > 100_000 ? 1 : submit; left > 0; left--) {
      const id = futures.length;
      futures.push(pool.submit('counted', { id, padding: new Uint8Array(bytes).fill(id) }, { priority, tag: id }));
      outcomes.push(
        futures[id].then(
          (result) => (result.id === id && result.padding.at(-1) === (bytes ? id % 256 : undefined) ? 'own' : 'wrong'),
          (error) => error.name,
        ),
      );
    }
    for (let id = futures.length - 1; cancel && id >= Math.max(0, futures.length - 300); id -= cancel)
      futures[id].cancel();
    if (core !== undefined) pool.reconfigure({ corePoolSize: core, maximumPoolSize: Math.max(1, core + extra) });
    if (wait !== undefined) await (wait === 'turn' ? nextTurn() : outcomes.at(-1));
  }
  await pool.close();

  const allowedRuns = { own: [1], CancellationError: [0, 1], RejectedExecutionError: [0] };
  const faults = (await Promise.all(outcomes)).flatMap((outcome, id) =>
    allowedRuns[outcome]?.includes(runs[id]) && ends[id] === 1 ? [] : [{ id, outcome, runs: runs[id], ends: ends[id] }],
  );
  expect(faults).toEqual([]);
  expect(pool.uncaught).toEqual([]);
}

test('under random submits, cancels and resizes, each task runs at most once and ends once', async () => {
  const scenario = [fc.boolean(), fc.constantFrom(3, 100, 5000), fc.array(step, { maxLength: 150, size: 'max' })];
  await fc.assert(fc.asyncProperty(...scenario, play), { seed: 20270104, numRuns: 25, endOnFailure: true });
});
