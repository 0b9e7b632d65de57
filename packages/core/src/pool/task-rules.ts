import type { SubtaskOptions, TaskOptions } from '../api/task.js';
import { checkOptions, invalidOption, type OptionRule, optionRules } from '../options.js';

const KEY: OptionRule = ['a string or a number', (key) => typeof key === 'string' || typeof key === 'number'];

export const CALLBACKS: OptionRule = [
  'an object whose own properties are functions',
  (value) => typeof value === 'object' && value !== null && Object.values(value).every(optionRules.function[1]),
];

export const SUBTASK_RULES: Record<keyof SubtaskOptions, OptionRule> = {
  signal: optionRules.signal,
  priority: ['a finite number', Number.isFinite],
  transfer: optionRules.array,
  timeoutMs: optionRules.duration,
  queueTimeoutMs: optionRules.duration,
  tag: optionRules.anything,
  orderKey: KEY,
  threadKey: KEY,
};

export const TASK_RULES: Record<keyof TaskOptions, OptionRule> = {
  ...SUBTASK_RULES,
  callbacks: CALLBACKS,
  onProgress: optionRules.function,
};

export function refuseThreadOptions({ transfer, threadKey }: Pick<TaskOptions, 'transfer' | 'threadKey'>): void {
  if (transfer !== undefined) throw invalidOption('transfer', transfer, 'left out for a closure');
  if (threadKey !== undefined) throw invalidOption('threadKey', threadKey, 'left out for a closure');
}

/** Throws what a submission to `pool` would fail with, for code that takes options now and submits the task later. */
export function checkTaskOptions(options: TaskOptions, pool: { readonly hasThreads: boolean }): void {
  checkOptions(options, TASK_RULES);
  if (!pool.hasThreads) refuseThreadOptions(options);
}
