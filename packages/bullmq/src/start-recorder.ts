import type { Progress, Receipt } from './job.js';
import { Link } from './link.js';
import type { Connection } from './options.js';

/** It can arrive late, so it leaves alone a job that has lost its lock, or that has the verdict on this attempt. */
const RECORD_START = `
if redis.call('GET', KEYS[2]) == ARGV[1] and string.match(redis.call('HGET', KEYS[1], 'progress') or '', '%d+') ~= ARGV[2] then
  redis.call('HSET', KEYS[1], 'progress', ARGV[3])
end`;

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
  readonly #link: Link;
  /** Unknown until the server is asked. Some proxies and access rules forbid CLIENT. */
  #canSkipReplies: boolean | undefined;

  constructor(connection: Connection, timeoutMs: number) {
    this.#link = new Link(connection, timeoutMs);
    // The kernel then gathers a run of records into one packet, and still sends them all if the process dies.
    this.#link.client.on('ready', () => this.#link.client.stream.setNoDelay(false));
    this.#link.client.on('close', () => (this.#canSkipReplies = undefined));
  }

  /** Returns a promise only if the record has yet to leave the process. */
  record({ jobKey, token, attempt }: Receipt): Promise<unknown> | undefined {
    const link = this.#link;
    const { client } = link;
    const progress = JSON.stringify({ attempts: attempt, running: true } satisfies Progress);
    const args = [jobKey, `${jobKey}:lock`, token, String(attempt), progress];
    if (this.#canSkipReplies && link.isUp()) {
      client.stream.write(RECORD_SILENTLY + bulk(...args));
      return client.stream.writableLength === 0 ? undefined : link.call(() => client.ping(), false);
    }
    return link.call(async () => {
      await client.eval(RECORD_START, 2, ...args);
      this.#canSkipReplies ??= await client.client('REPLY', 'ON').then(
        () => true,
        () => false,
      );
    }, false);
  }

  close(): void {
    this.#link.close();
  }
}
