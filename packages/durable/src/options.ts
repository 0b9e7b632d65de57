import { checkOptions, type OptionRule } from '@threadwright/core';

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

function numberRule(allowed: string, accepts: (value: number) => boolean): OptionRule {
  return [allowed, (value) => typeof value === 'number' && accepts(value)];
}

const integerFrom = (least: number): OptionRule =>
  numberRule(`an integer of ${least} or more`, (value) => Number.isSafeInteger(value) && value >= least);
const ATTEMPTS = numberRule(
  'an integer of 1 or more, or Infinity',
  (value) => value >= 1 && Math.floor(value) === value,
);
const DURATION = numberRule('from 0 to 2147483647', (value) => value >= 0 && value < 2 ** 31);

export function toSettings(options: BacklogOptions): Settings {
  checkOptions(options, {
    maxAttempts: ATTEMPTS,
    backoffMs: DURATION,
    maxBackoffMs: DURATION,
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
  timeoutMs: numberRule('above 0', (value) => value > 0),
};

export function checkAddOptions(options: AddOptions): void {
  checkOptions(options, ADD_RULES);
}

export function checkPage(page: Page): void {
  checkOptions(page, { offset: integerFrom(0), limit: integerFrom(1) });
}
