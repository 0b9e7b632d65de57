import { availableParallelism } from 'node:os';
import { checkOption, checkOptions, optionRules } from '@threadwright/core';
import { AMOUNT, DURATION, POSITIVE } from '../arguments.js';

export interface Workload {
  /** The mean time for which a task uses a CPU. */
  computeMs: number;
  /** The mean time for which a task holds its thread while it waits. Default 0. */
  waitMs?: number | undefined;
  /** The run time of a slow task, which must still meet the target. Default: compute plus wait. */
  slowTaskMs?: number | undefined;
  /** How many tasks share a thread. Default 1. */
  tasksPerThread?: number | undefined;
  /** Default: the CPUs available. */
  cpus?: number | undefined;
  /** The longest that a task may take from submission to result. Default 1,000. */
  latencyTargetMs?: number | undefined;
}

export interface Size {
  readonly threads: number;
  /** The longest queue whose last task still meets the latency target. */
  readonly queueCapacity: number;
  /** What that many threads should complete. */
  readonly tasksPerSecond: number;
}

export const DEFAULT_LATENCY_TARGET_MS = 1000;

/** Threads for N x (1 + wait / compute) tasks at once, and at least N + 1. The queue follows from Little's law. */
export function sizeFor(workload: Workload): Size {
  checkOptions(workload, {
    computeMs: POSITIVE,
    waitMs: AMOUNT,
    slowTaskMs: AMOUNT,
    tasksPerThread: optionRules.count(1),
    cpus: POSITIVE,
    latencyTargetMs: DURATION,
  });
  const { computeMs, waitMs = 0, tasksPerThread = 1, cpus = availableParallelism() } = workload;
  const { slowTaskMs = computeMs + waitMs, latencyTargetMs = DEFAULT_LATENCY_TARGET_MS } = workload;
  checkOption('computeMs', computeMs, POSITIVE);
  const tasksPerMs = cpus / computeMs;
  return {
    threads: Math.round(Math.max(cpus + 1, (cpus * (1 + waitMs / computeMs)) / tasksPerThread)),
    queueCapacity: Math.floor(Math.max(0, latencyTargetMs - slowTaskMs) * tasksPerMs),
    tasksPerSecond: tasksPerMs * 1000,
  };
}
