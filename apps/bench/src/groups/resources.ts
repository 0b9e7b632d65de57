import { setTimeout as sleep } from 'node:timers/promises';
import { ratiosTo } from '../harness/remarks.js';
import type { Group, Metric } from '../harness/row.js';
import { liveMemory } from '../measure/memory.js';
import { stopwatch } from '../measure/meter.js';
import { steadyLoad } from '../measure/steady-load.js';
import { peersAtDefaults } from '../pools/peers.js';
import { type Setup, withPool } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';
import { among, type Measure, pairs, sameForAll, submitting, tiny } from './workloads.js';

const CPU: Metric = { key: 'cpuPercent', unit: '% of a core', better: 'lower' };
const MIB: Metric = { key: 'mib', unit: 'MiB', better: 'lower' };

/** No setting of a peer changes what it costs to keep. */
const defaults = [threadwright(), ...peersAtDefaults];

/** A first pool pays for the library's code, so that the second shows its threads alone. */
function mibPerThread(setup: Setup): Promise<number> {
  const threads = 8;
  return withPool(setup, 1, () => {
    const before = liveMemory().rss;
    return withPool(setup, threads, async () => (liveMemory().rss - before) / threads / 2 ** 20);
  });
}

function afterWork(measure: Measure): Measure {
  return async (pool, trial) => {
    await submitting({ ...tiny, inFlight: 2 })(pool, { ...trial, durationMs: trial.durationMs / 2 });
    // Lets the compiler's and the collector's background work end.
    await sleep(100);
    return measure(pool, trial);
  };
}

const latency = afterWork(async (pool, { durationMs }) => {
  // Only this load runs a pool's code for sleeping and waking, and at this rate V8 takes seconds to compile it.
  await steadyLoad(pool.task('add'), pairs(), 15 * durationMs);
  // A 99th percentile needs more samples than a rate does.
  return steadyLoad(pool.task('add'), pairs(), 5 * durationMs);
});

const idle = afterWork(async (_pool, { durationMs }) => {
  const elapsed = stopwatch();
  await sleep(durationMs);
  const { wallMs, cpuMs } = elapsed();
  return { cpuPercent: (100 * cpuMs) / wallMs };
});

export const resources: Group = {
  id: 'resources',
  title: 'Memory, latency and CPU',
  everyPeer: true,
  rows: [
    {
      id: 'thread-memory',
      title: 'resident memory for each idle thread',
      metrics: [MIB],
      remark: ratiosTo(MIB, 'piscina'),
      contenders: defaults.map((setup) => ({
        library: setup.library,
        run: async () => ({ mib: await mibPerThread(setup) }),
      })),
    },
    {
      ...sameForAll('latency', '1,000 tiny tasks a second', latency),
      metrics: [{ key: 'p99', unit: 'µs at p99', better: 'lower' }, CPU],
    },
    { ...among(defaults, 'idle', 'two threads with nothing to do', idle), metrics: [CPU] },
  ],
};
