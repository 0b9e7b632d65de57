import { setTimeout as sleep } from 'node:timers/promises';
import type { Figures } from '../harness/row.js';
import type { Submit } from '../pools/pool.js';
import { type Cases, check } from './cases.js';
import { percentile, stopwatch } from './meter.js';

/** Submits one task for each millisecond that passes, whether or not earlier ones are done. */
export async function steadyLoad(submit: Submit, cases: Cases, durationMs: number): Promise<Figures> {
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
  const micros = await Promise.all(latencies);
  const { wallMs, cpuMs } = elapsed();
  return { p50: percentile(micros, 0.5), p99: percentile(micros, 0.99), cpuPercent: (100 * cpuMs) / wallMs };
}
