import type { BacklogStore } from '@threadwright/durable';
import type { OpenQueue } from './add-to-done.js';
import type * as tasks from './tasks.js';
import { checkSum, type Sum } from './tasks.js';

export interface Address {
  readonly host: string;
  readonly port: number;
}

export function backlogOn(store: BacklogStore): OpenQueue {
  return async (ended) => {
    const { ThreadPoolExecutor } = await import('@threadwright/core');
    const { Backlog } = await import('@threadwright/durable');
    const backlog = new Backlog<typeof tasks>(store);
    const pool = new ThreadPoolExecutor({
      tasks: new URL('./tasks.js', import.meta.url),
      corePoolSize: 2,
      plugins: [backlog, { afterExecute: (_task, { error }) => ended(error) }],
    });
    await pool.prestartAllCoreThreads();
    return {
      add: (input) => backlog.add('checkSum', input),
      size: () => backlog.size(),
      close: () => pool.close().then(() => backlog.close()),
    };
  };
}

/** The store's default, so that Redis has keys of the same length for both. */
const QUEUE = 'threadwright';

/** BullMQ by itself. It runs the task on the main thread, so it pays for no pool. */
export function plainBullmq(connection: Address, concurrency: number): OpenQueue {
  return async (ended) => {
    const { Queue, Worker } = await import('bullmq');
    const queue = new Queue<Sum>(QUEUE, { connection });
    const worker = new Worker<Sum>(QUEUE, async (job) => checkSum(job.data), {
      connection,
      concurrency,
      removeOnComplete: { count: 0 },
    });
    worker.on('completed', () => ended()).on('failed', (_job, error) => ended(error));
    await worker.waitUntilReady();
    return {
      add: (input) => queue.add('checkSum', input),
      size: () => queue.getJobCountByTypes('waiting', 'active', 'delayed'),
      close: () => worker.close().then(() => queue.close()),
    };
  };
}
