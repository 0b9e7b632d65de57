import type { Failure, StoredTask } from '@threadwright/durable';
import { Job, type Queue } from 'bullmq';

export interface JobData {
  /** In base64, since BullMQ stores JSON. */
  readonly record: string;
  /** Starts before it was stored. */
  readonly attempts?: number;
}

/** Kept in the job's `progress`. BullMQ's own counters will not do: one counts leases, the other misses crashes. */
export interface Progress {
  readonly attempts: number;
  /** Set by the thread as it starts the task, and cleared by the verdict. */
  readonly running?: boolean;
  readonly failure?: Failure;
}

/** Tells a thread what to write to which job. */
export interface Receipt {
  readonly storeId: string;
  readonly jobKey: string;
  readonly token: string;
  readonly attempt: number;
}

/**
 * Not `queue.add`, which would store each id a second time in the job's options, and not `addBulk`, whose pipeline
 * cannot be batched.
 */
export async function addJobs(queue: Queue<JobData>, tasks: readonly StoredTask[]): Promise<void> {
  const client = await queue.getBackend().client;
  const adding = tasks.map(({ id, name, record, attempts }) => {
    const encoded = Buffer.from(record.buffer, record.byteOffset, record.length).toString('base64');
    const data = attempts > 0 ? { record: encoded, attempts } : { record: encoded };
    return new Job<JobData>(queue, name, data, {}, id).addJob(client);
  });
  await Promise.all(adding);
}

export function progressOf(job: Job<JobData>): Progress {
  const progress = job.progress as Partial<Progress> | null;
  return typeof progress?.attempts === 'number' ? (progress as Progress) : { attempts: job.data?.attempts ?? 0 };
}

/** A job that something else put on the queue reads as an empty record, which the backlog finds damaged. */
export function toTask(job: Job<JobData>): StoredTask {
  const record = Buffer.from(typeof job.data?.record === 'string' ? job.data.record : '', 'base64');
  return { id: job.id!, name: job.name, record, attempts: progressOf(job).attempts };
}
