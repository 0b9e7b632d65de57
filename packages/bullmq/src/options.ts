import { inspect } from 'node:util';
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

const MAX_TIMER_MS = 2 ** 31 - 1;

export function toSettings(options: BullmqStoreOptions): Settings {
  const {
    connection,
    queue = 'threadwright',
    prefix = 'bull',
    timeoutMs = 5_000,
    lockMs = 30_000,
    ...rest
  } = options ?? {};
  // These two messages leave out the value, which may hold a password.
  if (!isConnection(connection)) {
    throw new TypeError(
      'bullmqStore: connection must be a redis:// or rediss:// URL, or plain ioredis options with a host, port, path ' +
        'or sentinels and no keyPrefix. A client or a function cannot be copied to the threads, which connect too',
    );
  }
  const [unknown] = Object.keys(rest);
  if (unknown)
    throw new TypeError(
      `bullmqStore has no option "${unknown}". It has connection, queue, prefix, timeoutMs and lockMs`,
    );
  if (typeof queue !== 'string' || !/^[^:]+$/.test(queue)) refuse('queue', queue, 'a name with no colon');
  if (typeof prefix !== 'string' || prefix === '') refuse('prefix', prefix, 'a string that is not empty');
  for (const [name, value] of Object.entries({ timeoutMs, lockMs })) {
    if (!Number.isInteger(value) || value < 1 || value > MAX_TIMER_MS)
      refuse(name, value, `an integer from 1 to ${MAX_TIMER_MS}`);
  }
  return { connection, queue, prefix, timeoutMs, lockMs };
}

function refuse(name: string, value: unknown, allowed: string): never {
  throw new TypeError(`bullmqStore: ${name} must be ${allowed}, but is ${inspect(value)}`);
}

function isConnection(connection: Connection | undefined): connection is Connection {
  if (typeof connection === 'string') return /^rediss?:\/\/./.test(connection);
  if (!connection || connection.keyPrefix) return false;
  try {
    structuredClone(connection);
  } catch {
    return false;
  }
  return Boolean(connection.host || connection.port || connection.path || connection.sentinels);
}
