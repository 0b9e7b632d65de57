import type { ThreadHooks } from '@threadwright/core';
import { backlogTask } from '@threadwright/durable';
import type { Progress, Receipt } from './job.js';
import { Link } from './link.js';
import type { Connection } from './options.js';

export interface ThreadOptions {
  readonly storeId: string;
  readonly connection: Connection;
  readonly timeoutMs: number;
}

/** Checks the lock, so that a late write cannot touch a job that has moved on, or bring back one that is gone. */
const RECORD_START =
  "if redis.call('GET', KEYS[2]) == ARGV[1] then redis.call('HSET', KEYS[1], 'progress', ARGV[2]) end";

const links = new Map<string, Link>();

export const setUp: NonNullable<ThreadHooks['setUp']> = ({ options }) => {
  const { storeId, connection, timeoutMs } = options as ThreadOptions;
  links.set(storeId, new Link(connection, timeoutMs));
};

export const aroundTask: NonNullable<ThreadHooks['aroundTask']> = ({ context }, run) => {
  const receipt = backlogTask(context)?.receipt as Receipt | undefined;
  const link = receipt && links.get(receipt.storeId);
  if (!link) return run();
  const { jobKey, token, attempt } = receipt;
  const progress = JSON.stringify({ attempts: attempt, running: true } satisfies Progress);
  // Without Redis the task runs all the same, and its verdict counts the attempt. To wait would hold up the pool's
  // other work, and the owner reports the outage.
  return link
    .call(() => link.client.eval(RECORD_START, 2, jobKey, `${jobKey}:lock`, token, progress), false)
    .then(run, run);
};

export function tearDown(): void {
  for (const link of links.values()) link.close();
}
