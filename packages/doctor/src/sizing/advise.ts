import { availableParallelism } from 'node:os';
import { checkOptions, type Executor } from '@threadwright/core';
import { checkPool, DURATION, POSITIVE, SIGNAL } from '../arguments.js';
import { count, duration, printable, quote } from '../text.js';
import { type WatchOptions, watch } from '../watch.js';
import { DEFAULT_LATENCY_TARGET_MS, type Size, sizeFor, type Workload } from './formula.js';
import { Profile } from './profile.js';

export interface SizingOptions extends WatchOptions, Pick<Workload, 'cpus' | 'latencyTargetMs'> {}

/** Plain data, which `console.log` and `String` show as its `explanation`. */
export interface SizingAdvice extends Size {
  readonly poolName: string;
  /** How many tasks the figures rest on. */
  readonly taskCount: number;
  readonly computeMs: number;
  /** Undefined if it could not be measured, as in a child process. All of the run time then counts as compute. */
  readonly waitMs: number | undefined;
  /** The 95th percentile of run time. */
  readonly slowTaskMs: number;
  readonly cpus: number;
  readonly latencyTargetMs: number;
  readonly explanation: string;
}

const READINGS = 10;
/** Below what the clock can tell apart. */
const LEAST_COMPUTE_MS = 1e-6;

function explain(advice: Omit<SizingAdvice, 'explanation'>): string {
  const { poolName, taskCount, computeMs, waitMs, slowTaskMs, cpus, latencyTargetMs, threads } = advice;
  const split =
    waitMs === undefined
      ? `ran for ${duration(computeMs)}. Waiting could not be measured, so all of that counts as compute`
      : `computed for ${duration(computeMs)} and waited for ${duration(waitMs)}`;
  const queue =
    slowTaskMs >= latencyTargetMs
      ? `none fits, since slow tasks take ${duration(slowTaskMs)} and the target is ${duration(latencyTargetMs)}`
      : `${advice.queueCapacity}, which at ${Number(advice.tasksPerSecond.toPrecision(3))} tasks a second lets a slow task (${duration(slowTaskMs)}) finish within ${duration(latencyTargetMs)}`;
  return [
    `Pool ${quote(poolName)}: over ${count(taskCount, 'task')}, the mean one ${split}.`,
    `Threads: ${threads}, from ${threads <= Math.round(cpus + 1) ? 'N + 1' : 'N x (1 + wait / compute)'} with N = ${cpus}.`,
    `Queue capacity: ${queue}.`,
    'This is a starting point for a load test. It knows nothing of memory, or of the limits of what the tasks call.',
  ].join('\n');
}

/** Measures a pool under its real load for a moment, and suggests a number of threads and a queue capacity. */
export async function adviseSize(pool: Executor, options: SizingOptions = {}): Promise<SizingAdvice> {
  checkOptions(options, { durationMs: DURATION, signal: SIGNAL, cpus: POSITIVE, latencyTargetMs: DURATION });
  const profile = new Profile(checkPool(pool));
  const elapsedMs = await watch(options, READINGS, () => profile.read()).finally(profile.end);
  const { times, computeShare } = profile;
  if (times.count === 0) {
    const message = `Pool ${quote(pool.name)} finished no task in ${duration(elapsedMs)}. Measure it under load, or raise durationMs`;
    throw Object.assign(new Error(message), { code: 'ERR_THREADWRIGHT_NOTHING_MEASURED' });
  }
  // Closures share one event loop, however many CPUs there are.
  const { cpus = pool.hasThreads ? availableParallelism() : 1, latencyTargetMs = DEFAULT_LATENCY_TARGET_MS } = options;
  const meanMs = times.totalMs / times.count;
  const workload = {
    computeMs: Math.max(LEAST_COMPUTE_MS, meanMs * (computeShare ?? 1)),
    waitMs: computeShare === undefined ? undefined : meanMs * (1 - computeShare),
    slowTaskMs: times.percentile(0.95),
    cpus,
    latencyTargetMs,
  };
  const advice = { poolName: pool.name, taskCount: times.count, ...workload, ...sizeFor(workload) };
  return printable({ ...advice, explanation: explain(advice) }, ({ explanation }) => explanation);
}
