import { performance } from 'node:perf_hooks';
import { checkOptions, type Executor, type ThreadStatus } from '@threadwright/core';
import { DURATION, poolOrAll } from '../arguments.js';
import { printable } from '../text.js';
import { formatDump } from './format.js';
import { frameLocator } from './frames.js';
import { readStacks } from './inspector.js';
import type { DumpedThread, StackFrame, ThreadDump } from './types.js';

export interface ThreadDumpOptions {
  /** How long the threads have to answer. Default 2,000. */
  timeoutMs?: number | undefined;
}

function whyUnasked(pool: Executor, { pid, state }: ThreadStatus): string {
  if (!pool.hasThreads) return "closures run on the owner's event loop";
  if (pid !== undefined) return 'it is a child process, which only a debugger can look into';
  return state === 'starting' ? 'it has not started yet' : 'its thread factory gave no threadId';
}

function describe(thread: ThreadStatus, now: number, stack: StackFrame[] | string): DumpedThread {
  const { id, name, slot, threadId, pid, state, completedTaskCount } = thread;
  const tasks = thread.tasks.map(({ id, name, startedAt, parent }) => ({
    id,
    name,
    runningMs: Math.max(0, now - startedAt),
    ...(parent && { parentId: parent.id }),
  }));
  return {
    id,
    name,
    slot,
    threadId,
    pid,
    state,
    completedTaskCount,
    tasks,
    task: tasks[0],
    stack: typeof stack === 'string' ? undefined : stack,
    unavailable: typeof stack === 'string' ? stack : undefined,
  };
}

/** What each thread of `pool`, or of every live pool, is doing now, with its JavaScript stack. */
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
  const stacks = new Map<number | undefined, StackFrame[] | string>();
  const locate = frameLocator();
  for (const [threadId, reading] of await readStacks(threadIds, options.timeoutMs ?? 2000)) {
    stacks.set(threadId, 'frames' in reading ? await Promise.all(reading.frames.map(locate)) : reading.failure);
  }
  const pools = seen.map(({ pool, state, stats, threads }) => ({
    name: pool.name,
    state,
    stats,
    threads: threads.map((thread) => describe(thread, now, stacks.get(thread.threadId) ?? whyUnasked(pool, thread))),
  }));
  return printable({ takenAt, pid: process.pid, pools }, formatDump);
}
