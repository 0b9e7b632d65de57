import { count, duration, indent, quote } from '../text.js';
import type { DumpedTask, DumpedThread, PoolDump, StackFrame, ThreadDump } from './types.js';

const RUNTIME_FILE = 'threadwright:thread';

function formatFrame({ functionName, file, line, column }: StackFrame): string {
  return `at ${functionName} (${file}:${line}:${column})`;
}

function stackLines({ stack, unavailable, tasks }: DumpedThread): string[] {
  if (stack === undefined) return [`(no stack: ${unavailable})`];
  // The pool's own frames are the same under every task, and say nothing about it.
  const own = stack.findIndex(({ file }) => file === RUNTIME_FILE);
  if (own >= 0) return [...stack.slice(0, own).map(formatFrame), '(in the thread runtime)'];
  if (stack.length > 0) return stack.map(formatFrame);
  if (tasks.length === 0) return [];
  return [`(no JavaScript is running: ${tasks.length === 1 ? 'the' : 'each'} task awaits a promise)`];
}

function formatTask({ id, name, runningMs, parentId }: DumpedTask): string {
  const origin = parentId === undefined ? '' : ` (subtask of #${parentId})`;
  return `task ${quote(name)} #${id}${origin} for ${duration(runningMs)}`;
}

export function formatThread(thread: DumpedThread): string {
  const { name, state, tasks, threadId, pid, completedTaskCount } = thread;
  const listed = tasks.length > 1 ? tasks.map(formatTask) : [];
  const facts = [
    tasks.length === 0 ? state : `${state}, in ${tasks.length === 1 ? formatTask(tasks[0]!) : `${tasks.length} tasks`}`,
    `${completedTaskCount} completed`,
  ];
  if (threadId !== undefined) facts.push(`threadId ${threadId}`);
  if (pid !== undefined) facts.push(`pid ${pid}`);
  return [
    `${quote(name)} ${facts.join(', ')}`,
    ...[...listed, ...stackLines(thread)].map((line) => indent(line, 4)),
  ].join('\n');
}

function formatPool({ name, state, stats, threads }: PoolDump): string {
  const succeeded = stats.completedTaskCount - stats.failedTaskCount;
  const heading =
    `Pool ${quote(name)} ${stats.paused ? 'paused' : state}: ${count(stats.poolSize, 'thread')} (core ${stats.corePoolSize}, ` +
    `maximum ${stats.maximumPoolSize}), ${stats.activeCount} active, ${stats.queueSize} of ${stats.queueCapacity} ` +
    `queued, ${succeeded} succeeded, ${stats.failedTaskCount} failed, ${stats.rejectedCount} refused`;
  return [heading, ...threads.map((thread) => indent(formatThread(thread), 2))].join('\n\n');
}

export function formatDump({ takenAt, pid, pools }: ThreadDump): string {
  const heading = `Thread dump of process ${pid} at ${takenAt}: ${count(pools.length, 'pool')}`;
  return [heading, ...pools.map(formatPool)].join('\n\n');
}
