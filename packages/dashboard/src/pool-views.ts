import { performance } from 'node:perf_hooks';
import type { Executor, ThreadStatus } from '@threadwright/core';
import type { Finding } from '@threadwright/doctor';
import type { PoolDetail, PoolSummary, ThreadView } from './messages.js';
import { shortenPaths } from './paths.js';
import type { Recorder } from './recorder.js';
import { shownName } from './task-table.js';

export interface PoolSource {
  readonly pool: Executor;
  readonly label: string;
  readonly recorder: Recorder;
  readonly findings: readonly Finding[] | undefined;
}

/** A pool of closures may run many thousands at once. */
const MOST_THREADS = 200;
const MOST_TASKS_OF_A_THREAD = 8;

export function summaryOf({ pool, label, recorder, findings }: PoolSource): PoolSummary {
  const { activeCount, poolSize, queueSize, waitingCount, paused } = pool.stats();
  return {
    label,
    hasThreads: pool.hasThreads,
    state: paused ? 'paused' : pool.state,
    active: activeCount,
    size: poolSize,
    queued: queueSize + waitingCount,
    perSecond: recorder.samples.at(-1)?.succeeded ?? null,
    severity: findings?.[0]?.severity ?? null,
  };
}

function threadView({ name, state, tasks, completedTaskCount }: ThreadStatus): ThreadView {
  const now = performance.now();
  const oldest = tasks
    .slice(0, MOST_TASKS_OF_A_THREAD)
    .map((task) => ({ name: shownName(task.name), runningMs: Math.max(0, now - task.startedAt) }));
  return { name, state, tasks: oldest, tasksLeftOut: tasks.length - oldest.length, completed: completedTaskCount };
}

export function detailOf(source: PoolSource): PoolDetail {
  const { pool, recorder, findings } = source;
  const { corePoolSize, maximumPoolSize, queueCapacity } = pool.stats();
  const threads = pool.threads();
  // Those that have been busy longest are the ones to see.
  if (threads.length > MOST_THREADS) threads.sort((a, b) => (a.startedAt ?? Infinity) - (b.startedAt ?? Infinity));
  return {
    ...summaryOf(source),
    since: recorder.since,
    sizes: { corePoolSize, maximumPoolSize, queueCapacity },
    samples: recorder.samples,
    threads: threads.slice(0, MOST_THREADS).map(threadView),
    threadsLeftOut: Math.max(0, threads.length - MOST_THREADS),
    tasks: recorder.tasks.rows(),
    findings: findings?.map((finding) => ({ ...finding, evidence: shortenPaths(finding.evidence) })) ?? null,
    log: recorder.lines,
  };
}
