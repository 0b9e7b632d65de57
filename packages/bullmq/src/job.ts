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
  /** The job's `attemptsStarted` at the last verdict. A start that was recorded up to then is accounted for. */
  readonly lease?: number;
  /** True if the last attempt started and got no verdict. */
  readonly running?: boolean;
  readonly failure?: Failure;
}

/** Tells a thread what to write to which job. */
export interface Receipt {
  readonly storeId: string;
  /** Rises whenever the owner connects afresh, as after a failover, so that the thread does too. */
  readonly connectionNumber: number;
  readonly startsKey: string;
  readonly jobKey: string;
  readonly jobId: string;
  readonly lease: number;
  readonly attempt: number;
}

export async function addJobs(queue: Queue<JobData>, tasks: readonly StoredTask[]): Promise<void> {
  await queue.addBulk(
    tasks.map(({ id, name, record, attempts }) => {
      const encoded = Buffer.from(record.buffer, record.byteOffset, record.length).toString('base64');
      return { name, data: attempts > 0 ? { record: encoded, attempts } : { record: encoded }, opts: { jobId: id } };
    }),
  );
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
