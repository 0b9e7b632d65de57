import type { Failure, StoredTask } from '@threadwright/durable';
import type { Job, Queue } from 'bullmq';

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

export function addJob(queue: Queue<JobData>, { id, name, record, attempts }: StoredTask): Promise<unknown> {
  const encoded = Buffer.from(record.buffer, record.byteOffset, record.length).toString('base64');
  return queue.add(name, attempts > 0 ? { record: encoded, attempts } : { record: encoded }, { jobId: id });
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
