import { checkOptions, type OptionRule, optionRules } from '@threadwright/core';
import type { RedisOptions } from 'ioredis';

/** A `redis://` or `rediss://` URL, or ioredis options. Plain data, because each thread connects too. */
export type Connection = string | RedisOptions;

export interface BullmqStoreOptions {
  connection: Connection;
  /** The BullMQ queue. Stores that name the same one share a backlog. Default `'threadwright'`. */
  queue?: string | undefined;
  /** The prefix of BullMQ's keys. Default `'bull'`. */
  prefix?: string | undefined;
  /** How long a call waits for Redis before it fails. Default 5,000. */
  timeoutMs?: number | undefined;
  /** BullMQ's `lockDuration`: a process that is silent for this long loses its tasks. Default 30,000. */
  lockMs?: number | undefined;
}

export type Settings = { readonly [Name in keyof BullmqStoreOptions]-?: NonNullable<BullmqStoreOptions[Name]> };

const MILLISECONDS = optionRules.count(1, 2 ** 31 - 1);

const RULES: Record<keyof BullmqStoreOptions, OptionRule> = {
  connection: [
    'a redis:// or rediss:// URL as a string, or ioredis options that are plain data (the threads connect too) with a host, port, ' +
      'path or sentinels, and in either case with no keyPrefix (use prefix)',
    (value) => isConnection(value as Connection),
  ],
  queue: ['a name with no colon', (value) => typeof value === 'string' && /^[^:]+$/.test(value)],
  prefix: ['a string that is not empty', (value) => typeof value === 'string' && value !== ''],
  timeoutMs: MILLISECONDS,
  lockMs: MILLISECONDS,
};

const HIDDEN = '<hidden>';

export function toSettings(options: BullmqStoreOptions): Settings {
  checkWithoutShowing(options);
  const { connection, queue = 'threadwright', prefix = 'bull', timeoutMs = 5_000, lockMs = 30_000 } = options;
  return { connection, queue, prefix, timeoutMs, lockMs };
}

/** Core's errors show the wrong value, and here a misplaced one may hold a password. So core sees a placeholder. */
function checkWithoutShowing(options: BullmqStoreOptions): void {
  if (typeof options !== 'object' || options === null) checkOptions((options && HIDDEN) as never, RULES);
  const values: Record<string, unknown> = { ...options, connection: options.connection ?? null };
  const shown: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(values)) {
    const isSafe = value == null || (typeof value === 'number' && Object.hasOwn(RULES, name));
    shown[name] = isSafe ? value : HIDDEN;
  }
  const rules = Object.entries(RULES).map(([name, rule]) => [name, rule.with(1, () => rule[1](values[name]))]);
  checkOptions(shown, Object.fromEntries(rules));
}

function isConnection(connection: Connection | null): boolean {
  if (typeof connection === 'string') {
    return (
      /^rediss?:\/\/./.test(connection) &&
      URL.canParse(connection) &&
      !new URL(connection).searchParams.get('keyPrefix')
    );
  }
  // A URL object has a host, but ioredis would not read it, and would connect to its default server.
  if (!connection || connection instanceof URL || connection.keyPrefix) return false;
  try {
    structuredClone(connection);
  } catch {
    return false;
  }
  return Boolean(connection.host || connection.port || connection.path || connection.sentinels);
}
