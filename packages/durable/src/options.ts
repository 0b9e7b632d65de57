import { inspect } from 'node:util';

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

type Rule = readonly [allowed: string, accepts: (value: number) => boolean];

const integerFrom = (least: number): Rule => [
  `an integer of ${least} or more`,
  (value) => Number.isSafeInteger(value) && value >= least,
];
const DURATION: Rule = ['from 0 to 2147483647', (value) => value >= 0 && value < 2 ** 31];

export function toSettings(options: BacklogOptions): Settings {
  check('Backlog', options, {
    maxAttempts: ['an integer of 1 or more, or Infinity', (value) => value >= 1 && Math.floor(value) === value],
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

export function checkAddOptions(options: AddOptions): void {
  check('Backlog.add', options, {
    priority: ['a finite number', Number.isFinite],
    timeoutMs: ['above 0', (value) => value > 0],
  });
}

export function checkPage(page: Page): void {
  check('Backlog.deadLetters', page, { offset: integerFrom(0), limit: integerFrom(1) });
}

function check(caller: string, options: object, rules: Record<string, Rule>): void {
  if (typeof options !== 'object' || options === null)
    throw new TypeError(`${caller}: options must be an object, but are ${inspect(options)}`);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name))
      throw new TypeError(`${caller} has no option "${name}". It has ${Object.keys(rules).join(', ')}`);
    const [allowed, accepts] = rules[name]!;
    if (value !== undefined && (typeof value !== 'number' || !accepts(value))) {
      throw new TypeError(`${caller}: ${name} must be ${allowed}, but is ${inspect(value)}`);
    }
  }
}
