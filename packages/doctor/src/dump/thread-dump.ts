import { performance } from 'node:perf_hooks';
import type { Executor, ThreadStatus } from '@threadwright/core';
import { checkOptions, DURATION, hasThreads, poolOrAll } from '../arguments.js';
import { type Answer, askThreads } from '../inspector.js';
import { printable } from '../text.js';
import { formatDump } from './format.js';
import { STACK_PROBE } from './stack-probe.js';
import type { DumpedThread, StackFrame, ThreadDump } from './types.js';

export interface ThreadDumpOptions {
  /** How long the threads have to answer. Default 1,000. */
  timeoutMs?: number | undefined;
}

function whyUnasked(pool: Executor, { pid, state }: ThreadStatus): string {
  if (!hasThreads(pool)) return "closures run on the owner's event loop";
  if (pid !== undefined) return 'it is a child process, which only a debugger can look into';
  return state === 'starting' ? 'it has not started yet' : 'its thread factory gave no threadId';
}

function describe(thread: ThreadStatus, now: number, answer: Answer<StackFrame[]>): DumpedThread {
  const { id, name, threadId, pid, state, completedTaskCount, task, startedAt = now } = thread;
  return {
    id,
    name,
    threadId,
    pid,
    state,
    completedTaskCount,
    task: task && { id: task.id, name: task.name, runningMs: Math.max(0, now - startedAt) },
    stack: 'value' in answer ? answer.value : undefined,
    unavailable: 'failure' in answer ? answer.failure : undefined,
  };
}

/** What each thread of `pool`, or of every live pool, is doing now, with its JavaScript stack. Pauses nothing. */
export async function threadDump(pool?: Executor, options: ThreadDumpOptions = {}): Promise<ThreadDump> {
  checkOptions(options, { timeoutMs: DURATION });
  const takenAt = new Date().toISOString();
  const seen = poolOrAll(pool).map((pool) => ({
    pool,
    threads: pool.threads(),
    stats: pool.stats(),
    state: pool.state,
  }));
  const now = performance.now();
  const threadIds = seen.flatMap(({ threads }) => threads.flatMap(({ threadId }) => threadId ?? []));
  const answers = await askThreads<StackFrame[]>(threadIds, STACK_PROBE, options.timeoutMs ?? 1000);
  const pools = seen.map(({ pool, state, stats, threads }) => ({
    name: pool.name,
    state,
    stats,
    threads: threads.map((thread) =>
      describe(thread, now, answers.get(thread.threadId!) ?? { failure: whyUnasked(pool, thread) }),
    ),
  }));
  return printable({ takenAt, pid: process.pid, pools }, formatDump);
}
