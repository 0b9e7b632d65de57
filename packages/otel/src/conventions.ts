import { types } from 'node:util';
import { type Executor, errorClassName } from '@threadwright/core';

export const SCOPE = '@threadwright/otel';

export const EXECUTOR_NAME = 'threadwright.executor.name';
export const EXECUTOR_TYPE = 'threadwright.executor.type';
export const THREAD_STATE = 'threadwright.executor.thread.state';
export const THREAD_EXIT_REASON = 'threadwright.executor.thread.exit.reason';
export const TASK_NAME = 'threadwright.executor.task.name';
export const TASK_STATUS = 'threadwright.executor.task.status';
export const TASK_STARTED = 'threadwright.executor.task.started';
export const TASK_WAIT = 'threadwright.executor.task.wait.duration';
export const BROADCAST = 'threadwright.executor.task.broadcast';
export const ERROR_TYPE = 'error.type';

export const UNNAMED = 'pool-*';

/** Unnamed pools are numbered without end, so in metrics they share one name. */
export function seriesName(pool: Executor): string {
  return pool.name.replace(/^pool-\d+$/, UNNAMED);
}

/** By shape, since the class may be from another copy of core, or minified. */
export function executorType(pool: Executor): string {
  return pool.hasThreads ? 'ThreadPoolExecutor' : 'AsyncPoolExecutor';
}

/** A task may throw anything, its input included, so only what looks like the name of a class or a code is taken. */
export function errorType(error: unknown): string {
  if (!(error instanceof Error || types.isNativeError(error))) return '_OTHER';
  const { name, code } = error as NodeJS.ErrnoException;
  const className = errorClassName(error);
  // These two classes say nothing of the fault, and their users put that in the name or the code.
  const isGeneric = className === 'Error' || className === 'DOMException';
  const type = !isGeneric ? className : name === 'Error' && typeof code === 'string' ? code : name;
  return typeof type === 'string' && /^[A-Za-z_$][\w$.]{0,63}$/.test(type) ? type : '_OTHER';
}
