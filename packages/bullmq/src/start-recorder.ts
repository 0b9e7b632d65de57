import { BoundedConnection } from './bounded-connection.js';
import type { Receipt } from './job.js';
import type { Connection } from './options.js';
import { RECORD_START } from './starts.js';

/** Arguments in Redis's protocol. ioredis's own `Command` would cost more than a small task. */
function bulk(...texts: string[]): string {
  let encoded = '';
  for (const text of texts) encoded += `$${Buffer.byteLength(text)}\r\n${text}\r\n`;
  return encoded;
}

/** All but the last five arguments of a record that gets no reply. */
const RECORD_SILENTLY = `*3\r\n${bulk('CLIENT', 'REPLY', 'SKIP')}*8\r\n${bulk('EVAL', RECORD_START, '2')}`;

/**
 * A thread's connection, on which it records its starts. It need not wait for Redis: what the kernel has taken is
 * delivered even if the process dies next. It asks for no reply, since an unread one would turn that death into a reset.
 */
export class StartRecorder {
  readonly #redis: BoundedConnection;
  /** Unknown until the server is asked. Some proxies and access rules forbid CLIENT. */
  #canSkipReplies: boolean | undefined;

  constructor(connection: Connection, timeoutMs: number) {
    this.#redis = new BoundedConnection(connection, timeoutMs);
    // The kernel then gathers a run of records into one packet, and still sends them all if the process dies.
    this.#redis.client.on('ready', () => this.#redis.client.stream.setNoDelay(false));
    this.#redis.client.on('close', () => (this.#canSkipReplies = undefined));
  }

  /** Returns a promise only if the record has yet to leave the process. */
  record({ startsKey, jobKey, jobId, lease, attempt }: Receipt): Promise<unknown> | undefined {
    const redis = this.#redis;
    const { client } = redis;
    const args = [startsKey, jobKey, jobId, String(lease), String(attempt)];
    if (this.#canSkipReplies && redis.isUp()) {
      client.stream.write(RECORD_SILENTLY + bulk(...args));
      return client.stream.writableLength === 0 ? undefined : redis.call(() => client.ping(), false);
    }
    return redis.call(async () => {
      await client.eval(RECORD_START, 2, ...args);
      this.#canSkipReplies ??= await client.client('REPLY', 'ON').then(
        () => true,
        () => false,
      );
    }, false);
  }

  close(): void {
    this.#redis.close();
  }
}
