import { setTimeout as sleep } from 'node:timers/promises';
import { ratiosTo } from '../harness/remarks.js';
import type { Figures, Group, Metric, Row } from '../harness/row.js';
import { check } from '../measure/cases.js';
import { liveMemory } from '../measure/memory.js';
import { stopwatch } from '../measure/meter.js';
import { piscina, tinypool } from '../pools/piscina.js';
import { type Setup, type Submit, withPool } from '../pools/pool.js';
import { poolifier } from '../pools/poolifier.js';
import { threadwright } from '../pools/threadwright.js';
import { workerpool } from '../pools/workerpool.js';
import { among, type Measure, pairs, sameForAll, submitting, tiny } from './workloads.js';

const CPU: Metric = { key: 'cpuPercent', unit: '% of a core', better: 'lower' };

/** No setting of a peer changes what it costs to start or to keep. */
const defaults = [threadwright(), piscina(), tinypool(), poolifier(), workerpool()];

function cold(id: string, title: string, metric: Metric, measure: (setup: Setup) => Promise<number>): Row {
  return {
    id,
    title,
    metrics: [metric],
    remark: ratiosTo(metric, 'piscina'),
    contenders: defaults.map((setup) => ({
      library: setup.library,
      run: async () => ({ [metric.key]: await measure(setup) }),
    })),
  };
}

/** One thread, since a peer would start all of its threads before the first result and Threadwright only one. */
async function firstResultMs(setup: Setup): Promise<number> {
  const elapsed = stopwatch();
  const pool = await setup.open(1);
  check(await pool.task('add')({ a: 1, b: 2 }), 3);
  const { wallMs } = elapsed();
  await pool.close();
  return wallMs;
}

/** A first pool pays for the library's code, so that the second shows its threads alone. */
function mibPerThread(setup: Setup): Promise<number> {
  const threads = 8;
  return withPool(setup, 1, () => {
    const before = liveMemory().rss;
    return withPool(setup, threads, async () => (liveMemory().rss - before) / threads / 2 ** 20);
  });
}

/** Submits one task for each millisecond that passes, whether or not earlier ones are done. */
async function steadyLoad(submit: Submit, durationMs: number): Promise<Figures> {
  const cases = pairs();
  const latencies: Promise<number>[] = [];
  const timeOne = async () => {
    const { input, expected } = cases.next();
    const sent = performance.now();
    check(await submit(input), expected);
    return (performance.now() - sent) * 1000;
  };
  const elapsed = stopwatch();
  for (const start = performance.now(); latencies.length < durationMs; await sleep(1)) {
    while (latencies.length < performance.now() - start) latencies.push(timeOne());
  }
  const sorted = (await Promise.all(latencies)).sort((a, b) => a - b);
  const { wallMs, cpuMs } = elapsed();
  const percentile = (share: number) => sorted[Math.floor(share * sorted.length)]!;
  return { p50: percentile(0.5), p99: percentile(0.99), cpuPercent: (100 * cpuMs) / wallMs };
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
  await steadyLoad(pool.task('add'), 15 * durationMs);
  // A 99th percentile needs more samples than a rate does.
  return steadyLoad(pool.task('add'), 5 * durationMs);
});

const idle = afterWork(async (_pool, { durationMs }) => {
  const elapsed = stopwatch();
  await sleep(durationMs);
  const { wallMs, cpuMs } = elapsed();
  return { cpuPercent: (100 * cpuMs) / wallMs };
});

export const resources: Group = {
  id: 'resources',
  title: 'Start-up, memory, latency and CPU',
  everyPeer: true,
  rows: [
    cold('first-result', 'from import to the first result', { key: 'ms', unit: 'ms', better: 'lower' }, firstResultMs),
    cold(
      'thread-memory',
      'resident memory for each idle thread',
      { key: 'mib', unit: 'MiB', better: 'lower' },
      mibPerThread,
    ),
    {
      ...sameForAll('latency', '1,000 tiny tasks a second', latency),
      metrics: [{ key: 'p99', unit: 'µs at p99', better: 'lower' }, CPU],
    },
    { ...among(defaults, 'idle', 'two threads with nothing to do', idle), metrics: [CPU] },
  ],
};
