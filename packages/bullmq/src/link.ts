import { setTimeout as sleep } from 'node:timers/promises';
import { Redis, type RedisOptions } from 'ioredis';
import type { Connection } from './options.js';

const RECONNECT_MS = 100;

export function createClient(connection: Connection, overrides: RedisOptions): Redis {
  const options: object = {
    ...(typeof connection === 'string' ? undefined : connection),
    disconnectTimeout: 0,
    // After a failover, the old primary refuses writes until the connection to it is dropped.
    reconnectOnError: (error: Error) => error.message.startsWith('READONLY'),
    ...overrides,
  };
  const client = typeof connection === 'string' ? new Redis(connection, options) : new Redis(options);
  // ioredis reports a database number that Redis refuses, and then carries on in database 0.
  return client.on('error', (error: Error & { command?: { name: string } }) => {
    if (error.command?.name === 'select') client.disconnect(true);
  });
}

/**
 * A connection on which every call ends in bounded time. It connects on demand and queues nothing, so a call that
 * failed while Redis was down is not sent later. It keeps the process alive only during a call.
 */
export class Link {
  readonly client: Redis;
  #connecting: Promise<void> | undefined;
  #lastError: Error | undefined;

  constructor(
    connection: Connection,
    readonly timeoutMs: number,
  ) {
    this.client = createClient(connection, {
      lazyConnect: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      retryStrategy: () => null,
      sentinelRetryStrategy: () => null,
      connectTimeout: timeoutMs,
    });
    this.client.on('connect', () => this.client.stream.unref());
    this.client.on('ready', () => (this.#lastError = undefined));
    let hasFailed = false;
    this.client.on('connecting', () => (hasFailed = false));
    // A connection's first error is the cause, and any others follow from it.
    this.client.on('error', (error) => {
      if (!hasFailed) this.#lastError = error;
      hasFailed = true;
    });
  }

  /** Runs `commands` once connected. With `patient`, it keeps trying to connect until the time is up. */
  call<Result>(commands: () => Promise<Result>, patient: boolean): Promise<Result> {
    return new Promise((resolve, reject) => {
      let expired = false;
      const expire = (): void => {
        expired = true;
        reject(this.#lastError ?? new Error(`no answer within ${this.timeoutMs} ms`));
        // The connection may be dead without knowing it.
        this.close();
      };
      // In two halves, so that Redis still gets its turn after the event loop was blocked for the whole time.
      let timer = setTimeout(() => (timer = setTimeout(expire, this.timeoutMs / 2)), this.timeoutMs / 2);
      const attempt = async (): Promise<void> => {
        while (!this.isUp() && !expired) {
          await this.#connect().catch((error) => {
            if (!patient) throw this.#lastError ?? error;
            return sleep(RECONNECT_MS, undefined, { ref: false });
          });
        }
        if (!expired) resolve(await commands());
      };
      attempt()
        .catch(reject)
        .finally(() => clearTimeout(timer));
    });
  }

  close(): void {
    if (this.client.status !== 'end') this.client.disconnect();
  }

  /** The status lags behind a socket that is closing. */
  isUp(): boolean {
    return this.client.status === 'ready' && this.client.stream.writable;
  }

  #connect(): Promise<void> {
    this.#connecting ??= this.client.connect().finally(() => (this.#connecting = undefined));
    return this.#connecting;
  }
}
