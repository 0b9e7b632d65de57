import { checkOption, type Executor, livePools, type OptionRule } from '@threadwright/core';

/** The longest delay of a timer. */
const MAX_MS = 2 ** 31 - 1;

export const DURATION: OptionRule = [
  `a number of milliseconds above 0 and up to ${MAX_MS}`,
  (value) => typeof value === 'number' && value > 0 && value <= MAX_MS,
];
export const AMOUNT: OptionRule = [
  'a finite number from 0 up',
  (value) => Number.isFinite(value) && (value as number) >= 0,
];
export const POSITIVE: OptionRule = [
  'a finite number above 0',
  (value) => Number.isFinite(value) && (value as number) > 0,
];

export function checkPool(pool: Executor): Executor {
  checkOption('pool', pool, ['a Threadwright executor', (value) => typeof Object(value).threads === 'function']);
  return pool;
}

export function poolOrAll(pool: Executor | undefined): Executor[] {
  return pool === undefined ? livePools() : [checkPool(pool)];
}
