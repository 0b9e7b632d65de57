import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import { type JobData, type Progress, progressOf } from './job.js';

/*
 * The threads record starts in a hash of the backlog's own, beside BullMQ's keys. Under a job's id it has "lease attempt"
 * for the latest start, where the lease is BullMQ's count of the times that it has handed the job out.
 */

/** What a queue and a worker both have. */
interface QueueKeys {
  toKey(name: string): string;
}

/** With a colon, which BullMQ allows in no id that a job is given. */
export const startsKeyOf = (queue: QueueKeys): string => queue.toKey('threadwright:starts');

/** It can arrive late, so it leaves alone a job that is gone, or that has started again. */
export const RECORD_START = `
local last = string.match(redis.call('HGET', KEYS[1], ARGV[1]) or '0', '%d+')
if tonumber(ARGV[2]) > tonumber(last) and redis.call('EXISTS', KEYS[2]) == 1 then
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2] .. ' ' .. ARGV[3])
end`;

/** The job's progress, with a start that no verdict has followed. */
export async function progressWithStart(client: Redis, queue: QueueKeys, job: Job<JobData>): Promise<Progress> {
  const progress = progressOf(job);
  const [lease = 0, attempt = 0] = (await client.hget(startsKeyOf(queue), job.id!))?.split(' ').map(Number) ?? [];
  return lease > (progress.lease ?? 0) && attempt > progress.attempts ? { attempts: attempt, running: true } : progress;
}

/** Call once the jobs are gone, after which no late start can be recorded for them. */
export async function forgetStarts(client: Redis, queue: QueueKeys, ids: readonly string[]): Promise<void> {
  if (ids.length > 0) await client.hdel(startsKeyOf(queue), ...ids);
}

/** Deletes what was left by a process that died between completing a job and forgetting its start. */
export async function forgetStartsOfRemovedJobs(client: Redis, queue: QueueKeys): Promise<void> {
  let cursor = '0';
  do {
    const [next, fieldsAndValues] = await client.hscan(startsKeyOf(queue), cursor, 'COUNT', 500);
    const ids = fieldsAndValues.filter((_, index) => index % 2 === 0);
    const exists = await Promise.all(ids.map((id) => client.exists(queue.toKey(id))));
    await forgetStarts(
      client,
      queue,
      ids.filter((_, index) => !exists[index]),
    );
    cursor = next;
  } while (cursor !== '0');
}
