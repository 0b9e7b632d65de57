import { Command } from 'ioredis';
import type { Progress, Receipt } from './job.js';
import { Link } from './link.js';
import type { Connection } from './options.js';

/** It can arrive late, so it leaves alone a job that has lost its lock, or that has the verdict on this attempt. */
const RECORD_START = `
if redis.call('GET', KEYS[2]) == ARGV[1] and string.match(redis.call('HGET', KEYS[1], 'progress') or '', '%d+') ~= ARGV[2] then
  redis.call('HSET', KEYS[1], 'progress', ARGV[3])
end`;

const SKIP_REPLY = '*3\r\n$6\r\nCLIENT\r\n$5\r\nREPLY\r\n$4\r\nSKIP\r\n';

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
    this.#link.client.on('close', () => (this.#canSkipReplies = undefined));
  }

  /** Returns a promise only if the record has yet to leave the process. */
  record({ jobKey, token, attempt }: Receipt): Promise<unknown> | undefined {
    const link = this.#link;
    const { client } = link;
    const progress = JSON.stringify({ attempts: attempt, running: true } satisfies Progress);
    const args = [RECORD_START, 2, jobKey, `${jobKey}:lock`, token, attempt, progress];
    if (this.#canSkipReplies && link.isUp()) {
      client.stream.write(SKIP_REPLY + new Command('eval', args).toWritable(client.stream));
      return client.stream.writableLength === 0 ? undefined : link.call(() => client.ping(), false);
    }
    return link.call(async () => {
      await client.call('eval', args);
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
