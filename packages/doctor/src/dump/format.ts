import { count, duration, indent, quote } from '../text.js';
import type { DumpedThread, PoolDump, StackFrame, ThreadDump } from './types.js';

const RUNTIME_FILE = 'threadwright:thread';

function formatFrame({ functionName, file, line, column }: StackFrame): string {
  return `at ${functionName} (${file}:${line}:${column})`;
}

function stackLines({ stack, unavailable, task }: DumpedThread): string[] {
  if (stack === undefined) return [`(no stack: ${unavailable})`];
  // The pool's own frames are the same under every task, and say nothing about it.
  const own = stack.findIndex(({ file }) => file === RUNTIME_FILE);
  if (own >= 0) return [...stack.slice(0, own).map(formatFrame), '(in the thread runtime)'];
  if (stack.length > 0) return stack.map(formatFrame);
  return task === undefined ? [] : ['(no JavaScript is running: the task awaits a promise)'];
}

export function formatThread(thread: DumpedThread): string {
  const { name, state, task, threadId, pid, completedTaskCount } = thread;
  const facts = [
    task === undefined ? state : `${state}, in task ${quote(task.name)} #${task.id} for ${duration(task.runningMs)}`,
    `${completedTaskCount} completed`,
  ];
  if (threadId !== undefined) facts.push(`threadId ${threadId}`);
  if (pid !== undefined) facts.push(`pid ${pid}`);
  return [`${quote(name)} ${facts.join(', ')}`, ...stackLines(thread).map((line) => indent(line, 4))].join('\n');
}

function formatPool({ name, state, stats, threads }: PoolDump): string {
  const heading =
    `Pool ${quote(name)} ${state}: ${count(stats.poolSize, 'thread')} (core ${stats.corePoolSize}, ` +
    `maximum ${stats.maximumPoolSize}), ${stats.activeCount} active, ${stats.queueSize} of ${stats.queueCapacity} ` +
    `queued, ${stats.completedTaskCount} completed, ${stats.failedTaskCount} failed, ${stats.rejectedCount} refused`;
  return [heading, ...threads.map((thread) => indent(formatThread(thread), 2))].join('\n\n');
}

export function formatDump({ takenAt, pid, pools }: ThreadDump): string {
  const heading = `Thread dump of process ${pid} at ${takenAt}: ${count(pools.length, 'pool')}`;
  return [heading, ...pools.map(formatPool)].join('\n\n');
}
