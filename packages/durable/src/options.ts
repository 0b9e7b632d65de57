import { checkOptions, checkTaskOptions, type OptionRule, optionRules, type TaskKey } from '@threadwright/core';
import { UnstorableInputError } from './errors.js';

export interface BacklogOptions {
  /** A task goes to the dead letters when this attempt, or a later one, fails. Default 5. */
  maxAttempts?: number | undefined;
  /** The longest wait before the second attempt. It doubles each time. Default 1,000. */
  backoffMs?: number | undefined;
  /** Where the doubling stops. Default 300,000. */
  maxBackoffMs?: number | undefined;
  /** The most tasks to lease for each that the pool can run at once. Only quick tasks go above 2. Default 16. */
  leasesPerThread?: number | undefined;
}

export type Settings = { readonly [Name in keyof BacklogOptions]-?: number };

export interface AddOptions {
  /** Given to the pool with the task. The store itself is first in, first out. */
  priority?: number | undefined;
  /** How long each attempt may run. */
  timeoutMs?: number | undefined;
  /** Given to the pool with the task, in whichever process runs it. */
  threadKey?: TaskKey | undefined;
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

/** What the backlog asks beyond core's rules for a task's options. */
const ADD_RULES: Record<keyof AddOptions, OptionRule> = {
  priority: optionRules.anything,
  threadKey: optionRules.anything,
  timeoutMs: ['above 0', (value) => typeof value === 'number' && value > 0, 'range'],
};

/** The task options whose promise a stored task could not keep, each with the reason. */
const UNSTORABLE = {
  orderKey: 'retries and other processes run stored tasks out of order',
  callbacks: "functions cannot be stored. A stored task can call its pool's callbacks",
  onProgress: "a function cannot be stored. A stored task can report through its pool's callbacks",
} as const;

export type UnstorableOption = keyof typeof UNSTORABLE;

export function refuseOptions(taskName: string, given: readonly UnstorableOption[]): void {
  if (given.length === 0) return;
  const reasons = given.map((option) => `It has the option ${option}, and ${UNSTORABLE[option]}.`);
  throw new UnstorableInputError(`Task "${taskName}" cannot go to the backlog. ${reasons.join(' ')}`);
}

export function checkAddOptions(taskName: string, options: AddOptions): void {
  const names = Object.keys(UNSTORABLE) as UnstorableOption[];
  refuseOptions(
    taskName,
    names.filter((name) => Object(options)[name] !== undefined),
  );
  checkOptions(options, ADD_RULES);
  checkTaskOptions(options, { hasThreads: true });
}

export function checkPage(page: Page): void {
  checkOptions(page, { offset: integerFrom(0), limit: integerFrom(1) });
}
