import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { taskModule } from '@threadwright/core';
import type { BacklogStore } from '@threadwright/durable';
import { ErrorCode, type Job, Queue } from 'bullmq';
import { BoundedConnection } from './bounded-connection.js';
import { addJobs, type JobData, type Progress, progressOf, toTask } from './job.js';
import { type BullmqStoreOptions, toSettings } from './options.js';
import { redisError } from './redis-error.js';
import { forgetStarts } from './starts.js';
import { BullmqSubscription } from './subscription.js';
import type { ThreadOptions } from './thread.js';

/** A store on a BullMQ queue, which any number of machines can share. */
export function bullmqStore(options: BullmqStoreOptions): BacklogStore {
  const settings = toSettings(options);
  const { connection, timeoutMs } = settings;
  const storeId = randomUUID();
  const redis = new BoundedConnection(connection, timeoutMs);
  let queue: Queue<JobData> | undefined;

  function openQueue(): Queue<JobData> {
    // The connection does the waiting. A queue whose own start-up fails stays broken, so it is given none.
    const skips = { skipWaitingForReady: true, skipVersionCheck: true };
    queue = new Queue<JobData>(settings.queue, { connection: redis.client, prefix: settings.prefix, ...skips });
    // A connection error reaches the call that it fails.
    return queue.on('error', () => {});
  }

  const call = <Result>(commands: (queue: Queue<JobData>) => Promise<Result>): Promise<Result> =>
    redis
      .call(() => commands(queue ?? openQueue()), true)
      .catch((error) => Promise.reject(redisError(settings, error)));

  const withDeadLetter = (
    id: string,
    action: (job: Job<JobData>, queue: Queue<JobData>) => Promise<void>,
  ): Promise<boolean> =>
    call(async (queue) => {
      const job = (await queue.getJobState(id)) === 'failed' && (await queue.getJob(id));
      if (!job) return false;
      try {
        await action(job, queue);
        return true;
      } catch (error) {
        // Another call has retried or removed it meanwhile.
        const { code } = error as { code?: ErrorCode };
        if (code === ErrorCode.JobNotInState || code === ErrorCode.JobNotExist) return false;
        throw error;
      }
    });

  return {
    thread: {
      // Found by name, which also works from a bundle made without our plugin. A CommonJS bundle has no import.meta.
      module: taskModule('./thread.js', createRequire(import.meta.url ?? __filename).resolve('@threadwright/bullmq')),
      options: { storeId, connection, timeoutMs } satisfies ThreadOptions,
    },
    // Small batches, so that Redis works on one while the next is made.
    batching: { tasks: 16, inFlight: 16 },
    add: (tasks) => call((queue) => addJobs(queue, tasks)),
    consume: (consumer) => new BullmqSubscription(settings, storeId, consumer),
    size: () => call((queue) => queue.getJobCountByTypes('waiting', 'active', 'delayed')),
    deadLetters: (offset, limit) =>
      call(async (queue) => {
        const jobs = await queue.getJobs('failed', offset, offset + limit - 1, true);
        return jobs.map((job) => ({
          ...toTask(job),
          failure: progressOf(job).failure ?? { message: job.failedReason },
        }));
      }),
    retryDeadLetter: (id) =>
      withDeadLetter(id, async (job) => {
        await job.updateProgress({ attempts: 0, lease: job.attemptsStarted } satisfies Progress);
        await job.retry('failed', { resetAttemptsMade: true });
      }),
    removeDeadLetter: (id) =>
      withDeadLetter(id, async (job, queue) => {
        await job.remove();
        await forgetStarts(redis.client, queue, [id]);
      }),
    async close() {
      await queue?.close();
      redis.close();
    },
  };
}
