import { availableParallelism } from 'node:os';
import { checkOptions, type Executor, optionRules } from '@threadwright/core';
import { checkPool, DURATION, POSITIVE } from '../arguments.js';
import { waitsForKeys } from '../keys.js';
import { standstillMs } from '../standstill.js';
import { count, duration, printable, quote } from '../text.js';
import { type WatchOptions, watch } from '../watch.js';
import { DEFAULT_LATENCY_TARGET_MS, type Size, sizeFor, type Workload } from './formula.js';
import { Profile } from './profile.js';

export interface SizingOptions extends WatchOptions, Pick<Workload, 'cpus' | 'latencyTargetMs'> {}

/** Plain data, which `console.log` and `String` show as its `explanation`. */
export interface SizingAdvice extends Size {
  readonly poolName: string;
  /** How many tasks the figures rest on. Only those that succeeded count, and a subtask is part of its parent. */
  readonly taskCount: number;
  readonly computeMs: number;
  /** The mean time for which a task was ready to compute, with no CPU free. It is neither compute nor wait. */
  readonly cpuWaitMs: number;
  /** Undefined if it could not be measured. It then counts as compute. */
  readonly waitMs: number | undefined;
  /** The 95th percentile of run time, less its share of waiting for a CPU. */
  readonly slowTaskMs: number;
  readonly tasksPerThread: number;
  readonly cpus: number;
  readonly latencyTargetMs: number;
  readonly explanation: string;
}

const READINGS = 10;
const FEW_TASKS = 30;
/** A smaller share of waiting for a CPU is not worth a sentence. */
const NOTABLE_CPU_WAIT = 0.2;
/** Below what the clock can tell apart. */
const LEAST_COMPUTE_MS = 1e-6;

function explain(advice: Omit<SizingAdvice, 'explanation'>, areKeysTheLimit: boolean): string {
  const { poolName, taskCount, computeMs, cpuWaitMs, waitMs, slowTaskMs, cpus, latencyTargetMs, threads } = advice;
  const split =
    waitMs === undefined
      ? `ran for ${duration(computeMs)}. Waiting could not be measured, so all of that counts as compute`
      : `computed for ${duration(computeMs)} and waited for ${duration(waitMs)}`;
  const crowded =
    cpuWaitMs > NOTABLE_CPU_WAIT * computeMs
      ? ` It also stood in line for a CPU for ${duration(cpuWaitMs)}, which more threads would only lengthen.`
      : '';
  const formula = `N x (1 + wait / compute)${advice.tasksPerThread > 1 ? ` / ${advice.tasksPerThread} tasks a thread` : ''}`;
  const queue =
    slowTaskMs >= latencyTargetMs
      ? `none fits, since slow tasks take ${duration(slowTaskMs)} and the target is ${duration(latencyTargetMs)}`
      : `${advice.queueCapacity}, which at ${Number(advice.tasksPerSecond.toPrecision(3))} tasks a second lets a slow task (${duration(slowTaskMs)}) finish within ${duration(latencyTargetMs)}`;
  return [
    `Pool ${quote(poolName)}: over ${count(taskCount, 'task')}, the mean one ${split}.${crowded}`,
    `Threads: ${threads}, from ${threads <= Math.round(cpus + 1) ? 'N + 1' : formula} with N = ${cpus}.`,
    `Queue capacity: ${queue}.`,
    ...(areKeysTheLimit
      ? ['The queued tasks wait for their orderKey or threadKey, which more threads do not help.']
      : []),
    ...(taskCount < FEW_TASKS ? ['So few tasks give only rough figures. Measure for longer.'] : []),
    'This is a starting point for a load test. It knows nothing of memory, or of the limits of what the tasks call.',
  ].join('\n');
}

/** Why the pool cannot be sized from what was measured, if it cannot. */
function obstacle(pool: Executor, { times, failures }: Profile, elapsedMs: number): string | undefined {
  const period = duration(elapsedMs);
  if (failures > times.count)
    return `had ${failures} of ${count(failures + times.count, 'task')} fail in ${period}, so their times say nothing of its real work. Fix the failures first`;
  if (times.count > 0) return undefined;
  if (pool.stats().paused) return `is paused, and finished no task in ${period}. Resume it first`;
  const stillMs = standstillMs(pool.threads());
  if (stillMs < elapsedMs) return `finished no task in ${period}. Measure it under load, or for longer`;
  return `finished no task in ${period}: every thread has been in one task for ${duration(stillMs)} or more. A thread dump shows whether they hang. If they are only slow, measure for longer`;
}

/** Measures a pool under its real load for a moment, and suggests a number of threads and a queue capacity. */
export async function adviseSize(pool: Executor, options: SizingOptions = {}): Promise<SizingAdvice> {
  checkOptions(options, {
    durationMs: DURATION,
    signal: optionRules.signal,
    cpus: POSITIVE,
    latencyTargetMs: DURATION,
  });
  const profile = new Profile(checkPool(pool));
  const elapsedMs = await watch(options, READINGS, () => profile.read()).finally(profile.end);
  const reason = obstacle(pool, profile, elapsedMs);
  if (reason !== undefined)
    throw Object.assign(new Error(`Pool ${quote(pool.name)} ${reason}`), { code: 'ERR_THREADWRIGHT_NOTHING_MEASURED' });
  const { times } = profile;
  const { compute, cpuWait, wait } = profile.shares(elapsedMs);
  // Closures share one event loop, however many CPUs there are.
  const { cpus = pool.hasThreads ? availableParallelism() : 1, latencyTargetMs = DEFAULT_LATENCY_TARGET_MS } = options;
  const { meanMs } = profile;
  const stats = pool.stats();
  const workload = {
    computeMs: Math.max(LEAST_COMPUTE_MS, meanMs * compute),
    waitMs: wait === undefined ? undefined : meanMs * wait,
    slowTaskMs: times.percentile(0.95) * (1 - cpuWait),
    tasksPerThread: stats.tasksPerThread,
    cpus,
    latencyTargetMs,
  };
  const advice = {
    poolName: pool.name,
    taskCount: times.count,
    cpuWaitMs: meanMs * cpuWait,
    ...workload,
    ...sizeFor(workload),
  };
  return printable({ ...advice, explanation: explain(advice, waitsForKeys(stats)) }, ({ explanation }) => explanation);
}
