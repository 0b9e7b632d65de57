import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { createClient } from './client.js';
import type { Connection } from './options.js';

const RECONNECT_MS = 100;

/**
 * A connection on which every call ends in bounded time. It connects on demand and queues nothing, so a call that
 * failed while Redis was down is not sent later. It keeps the process alive only during a call.
 */
export class BoundedConnection {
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

  /** Runs `commands` once connected. With `keepTrying`, it keeps trying to connect until the time is up. */
  call<Result>(commands: () => Promise<Result>, keepTrying: boolean): Promise<Result> {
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
            if (!keepTrying) throw this.#lastError ?? error;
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
