import { checkOptions, type OptionRule, optionRules } from '@threadwright/core';

export interface BacklogOptions {
  /** A task goes to the dead letters when this attempt, or a later one, fails. Default 5. */
  maxAttempts?: number | undefined;
  /** The longest wait before the second attempt. It doubles each time. Default 1,000. */
  backoffMs?: number | undefined;
  /** Where the doubling stops. Default 300,000. */
  maxBackoffMs?: number | undefined;
  /** The most tasks to lease for each thread of the pool's maximum size. Only quick tasks go above 2. Default 16. */
  leasesPerThread?: number | undefined;
}

export type Settings = { readonly [Name in keyof BacklogOptions]-?: number };

export interface AddOptions {
  /** Given to the pool with the task. The store itself is first in, first out. */
  priority?: number | undefined;
  /** How long each attempt may run. */
  timeoutMs?: number | undefined;
}

export interface Page {
  /** Default 0. */
  offset?: number | undefined;
  /** Default 100. */
  limit?: number | undefined;
}

const integerFrom = (least: number): OptionRule => optionRules.count(least, Number.MAX_SAFE_INTEGER);
/** Finite, since a retry is stored under the time at which it is due. */
const DELAY: OptionRule = [
  'from 0 to 2147483647',
  (value) => typeof value === 'number' && value >= 0 && value < 2 ** 31,
  'range',
];

export function toSettings(options: BacklogOptions): Settings {
  checkOptions(options, {
    maxAttempts: optionRules.count(1),
    backoffMs: DELAY,
    maxBackoffMs: DELAY,
    leasesPerThread: integerFrom(1),
  });
  const {
    maxAttempts = 5,
    backoffMs = 1_000,
    maxBackoffMs = Math.max(backoffMs, 300_000),
    leasesPerThread = 16,
  } = options;
  return { maxAttempts, backoffMs, maxBackoffMs, leasesPerThread };
}

const ADD_RULES: Record<keyof AddOptions, OptionRule> = {
  priority: ['a finite number', Number.isFinite],
  timeoutMs: ['above 0', (value) => typeof value === 'number' && value > 0, 'range'],
};

export function checkAddOptions(options: AddOptions): void {
  checkOptions(options, ADD_RULES);
}

export function checkPage(page: Page): void {
  checkOptions(page, { offset: integerFrom(0), limit: integerFrom(1) });
}
