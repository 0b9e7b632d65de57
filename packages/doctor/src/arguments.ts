import { inspect } from 'node:util';
import { type Executor, livePools } from '@threadwright/core';

type Rule = readonly [allowed: string, accepts: (value: unknown) => boolean];

/** The longest delay of a timer. */
const MAX_MS = 2 ** 31 - 1;

export const DURATION: Rule = [
  `a number of milliseconds above 0 and up to ${MAX_MS}`,
  (value) => typeof value === 'number' && value > 0 && value <= MAX_MS,
];
export const AMOUNT: Rule = ['a finite number from 0 up', (value) => Number.isFinite(value) && (value as number) >= 0];
export const POSITIVE: Rule = ['a finite number above 0', (value) => Number.isFinite(value) && (value as number) > 0];
export const SIGNAL: Rule = ['an AbortSignal', (value) => value instanceof AbortSignal];

function invalid(message: string): TypeError {
  return Object.assign(new TypeError(message), { code: 'ERR_THREADWRIGHT_INVALID_OPTION' });
}

export function check(name: string, value: unknown, [allowed, accepts]: Rule): void {
  if (!accepts(value)) throw invalid(`${name} must be ${allowed}, but is ${inspect(value, { depth: 0 })}`);
}

export function checkOptions<Options extends object>(options: Options, rules: Record<keyof Options, Rule>): void {
  check('options', options, ['an object', (value) => typeof value === 'object' && value !== null]);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name))
      throw invalid(`Unknown option ${name}. The options are ${Object.keys(rules).join(', ')}`);
    if (value !== undefined) check(name, value, rules[name as keyof Options]);
  }
}

export function checkPool(pool: Executor): Executor {
  check('pool', pool, ['a Threadwright executor', (value) => typeof Object(value).threads === 'function']);
  return pool;
}

export function poolOrAll(pool: Executor | undefined): Executor[] {
  return pool === undefined ? livePools() : [checkPool(pool)];
}

/** False for an `AsyncPoolExecutor`. By shape, since the class may be from another copy of core. */
export function hasThreads(pool: Executor): boolean {
  return 'broadcast' in pool;
}
