import { setTimeout as sleep } from 'node:timers/promises';
import type { Figures, Group, Row } from '../harness/row.js';
import { check } from '../measure/cases.js';
import { liveMemory } from '../measure/memory.js';
import { piscina } from '../pools/piscina.js';
import { type Pending, type Pool, THREADS } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';
import { among, type Measure, sameForAll, submitting, tiny } from './workloads.js';

/** Occupies every thread, so that what follows really queues. Resolves to the function that frees them. */
async function holdThreads(pool: Pool): Promise<() => Promise<unknown>> {
  const latch = new Int32Array(new SharedArrayBuffer(8));
  const held = Promise.all(Array(THREADS).fill(latch).map(pool.task('hold')));
  while (Atomics.load(latch, 1) < THREADS) await Promise.race([held, sleep(1)]);
  return () => {
    Atomics.store(latch, 0, 1);
    Atomics.notify(latch, 0);
    return held;
  };
}

/** Queues `depth` tasks, calls `whileQueued` off the clock, and drains them. Resolves to the milliseconds taken. */
async function fillAndDrain(pool: Pool, depth: number, whileQueued?: () => void): Promise<number> {
  const submit = pool.task('add');
  const release = await holdThreads(pool);
  const results = new Array<Pending>(depth);
  const filling = performance.now();
  for (let a = 0; a < depth; a++) results[a] = submit({ a, b: 1 });
  const fillMs = performance.now() - filling;
  whileQueued?.();

  const draining = performance.now();
  await release();
  await results[depth - 1];
  for (let a = 0; a < depth; a++) check(await results[a], a + 1);
  return fillMs + performance.now() - draining;
}

function queued(depth: number): Measure {
  return async (pool, { durationMs }): Promise<Figures> => {
    const bytesInUse = () => {
      const { heapUsed, external } = liveMemory();
      return heapUsed + external;
    };
    // The first fill shows the memory, before the pool has any to reuse, and warms up for the timed ones.
    const before = bytesInUse();
    let bytes = 0;
    await fillAndDrain(pool, depth, () => {
      bytes = (bytesInUse() - before) / depth;
    });
    let tasks = 0;
    let totalMs = 0;
    for (; totalMs < durationMs; tasks += depth) totalMs += await fillAndDrain(pool, depth);
    return { micros: (totalMs * 1000) / tasks, bytes };
  };
}

/** Only a peer that keeps its tasks in its queue can be weighed, and none drains a million in reasonable time. */
function depthRow(label: string, depth: number): Row {
  const setups =
    depth < 100_000
      ? [threadwright(), piscina({ recordTiming: false, concurrentTasksPerWorker: 16 })]
      : [threadwright()];
  return {
    ...among(setups, `queued-${label}`, `${depth.toLocaleString('en-US')} queued at once`, queued(depth)),
    metrics: [
      { key: 'micros', unit: 'µs a task', better: 'lower' },
      { key: 'bytes', unit: 'bytes a task', better: 'lower' },
    ],
  };
}

export const scale: Group = {
  id: 'scale',
  title: 'Deep queues and many threads, with tiny tasks',
  rows: [
    depthRow('1k', 1000),
    depthRow('10k', 10_000),
    depthRow('100k', 100_000),
    depthRow('1m', 1_000_000),
    ...[1, 2, 8, 32].map((threads) => ({
      ...sameForAll(
        `threads-${threads}`,
        `${threads} ${threads === 1 ? 'thread' : 'threads'}, 256 in flight`,
        submitting(tiny),
        threads,
      ),
      heat: threads === THREADS ? 'tiny' : undefined,
    })),
  ],
};
