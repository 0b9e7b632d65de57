import { Redis, type RedisOptions } from 'ioredis';
import type { Connection } from './options.js';

/** Redis 6.2 wraps the error when a script meets it. */
const READ_ONLY = /^(READONLY|ERR Error running script .*-READONLY)/s;

/** After a failover, the old primary refuses writes until the connection to it is dropped. */
export const isReadOnlyError = (error: Error): boolean => READ_ONLY.test(error.message);

/** `overrides` take precedence over the connection's own options. */
export function createClient(connection: Connection, overrides: RedisOptions): Redis {
  const required: object = {
    disconnectTimeout: 0,
    stringNumbers: false,
    reconnectOnError: isReadOnlyError,
    ...overrides,
  };
  const client =
    typeof connection === 'string'
      ? new Redis(withoutParameters(connection, Object.keys(required)), required)
      : new Redis({ ...(connection as object), ...required });
  // ioredis reports a database number that Redis refuses, and then carries on in database 0.
  return client.on('error', (error: Error & { command?: { name: string } }) => {
    if (error.command?.name === 'select') client.disconnect(true);
  });
}

/** ioredis prefers a URL's parameters to its options. */
function withoutParameters(text: string, names: readonly string[]): string {
  const url = new URL(text);
  for (const name of names) url.searchParams.delete(name);
  return url.href;
}
