import type { TaskOptions } from '../api/task.js';
import { checkDuration, checkSignal, invalidOption, unknownOption } from '../options.js';
import type { Clock } from './crew.js';
import type { Task } from './task.js';

export const TASK_OPTIONS = ['signal', 'priority', 'transfer', 'timeoutMs', 'queueTimeoutMs', 'tag'];

/** Checks a submission's options and puts them on its task. */
export function applyTaskOptions(task: Task, options: TaskOptions, clock: Clock): void {
  if (typeof options !== 'object' || options === null) throw invalidOption('options', options, 'an object');
  for (const key in options) {
    if (!TASK_OPTIONS.includes(key)) throw unknownOption(key, options, TASK_OPTIONS);
  }
  const { signal, priority, transfer, timeoutMs, queueTimeoutMs } = options;
  task.tag = options.tag;
  if (priority !== undefined) {
    if (!Number.isFinite(priority)) throw invalidOption('priority', priority, 'a finite number');
    task.priority = priority;
  }
  if (signal !== undefined) task.needExtras().signal = checkSignal(signal);
  if (transfer !== undefined) {
    if (!Array.isArray(transfer)) throw invalidOption('transfer', transfer, 'an array');
    task.needExtras().transfer = transfer;
  }
  if (timeoutMs !== undefined) task.needExtras().timeoutMs = checkDuration('timeoutMs', timeoutMs);
  if (queueTimeoutMs !== undefined) {
    task.needExtras().startBy = clock.now() + checkDuration('queueTimeoutMs', queueTimeoutMs);
  }
}
