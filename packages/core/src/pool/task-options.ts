import type { TaskOptions } from '../api/task.js';
import { checkOptions } from '../options.js';
import { AsyncContext } from '../platform/async-context.js';
import type { Clock } from '../platform/clock.js';
import type { Task } from './task.js';
import { TASK_RULES } from './task-rules.js';

/** Checks a submission's options and puts them on its task. */
export function applyTaskOptions(task: Task, options: TaskOptions, clock: Clock): void {
  checkOptions(options, TASK_RULES);
  const { signal, priority, transfer, timeoutMs, queueTimeoutMs, orderKey, threadKey, callbacks, onProgress } = options;
  task.tag = options.tag;
  if (priority !== undefined) task.priority = priority;
  if (signal !== undefined) task.needExtras().signal = signal;
  if (transfer !== undefined) task.needExtras().transfer = transfer;
  if (timeoutMs !== undefined) task.needExtras().timeoutMs = timeoutMs;
  if (queueTimeoutMs !== undefined) task.needExtras().startBy = clock.now() + queueTimeoutMs;
  if (orderKey !== undefined) task.needExtras().orderKey = orderKey;
  if (threadKey !== undefined) task.needExtras().threadKey = threadKey;
  if (callbacks === undefined && onProgress === undefined) return;
  const extras = task.needExtras();
  extras.callbacks = callbacks;
  extras.onProgress = onProgress;
  extras.asyncContext ??= new AsyncContext('ThreadwrightTask');
}
