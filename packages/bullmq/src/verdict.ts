import type { Verdict } from '@threadwright/durable';
import { type Job, UnrecoverableError, WaitingError } from 'bullmq';
import type { JobData, Progress } from './job.js';

/** Carries the backlog's delay to BullMQ's back-off strategy. */
export class RetryLater extends Error {
  constructor(
    message: string,
    readonly delayMs: number,
  ) {
    super(message);
  }
}

/** Resolves to the error that tells the worker what is left to do. A `WaitingError` tells it that nothing is. */
export async function storeVerdict(
  verdict: Verdict,
  job: Job<JobData>,
  token: string,
  earlierAttempts: number,
): Promise<Error> {
  // The backlog decides when a task has had enough attempts, and how long it waits between them. BullMQ reads these
  // from this object, so they need not be stored with every job.
  Object.assign(job.opts, { attempts: Number.MAX_SAFE_INTEGER, backoff: { type: 'custom' } });
  if (verdict.kind === 'done') {
    await job.moveToCompleted(undefined, token, false);
    return new WaitingError();
  }
  const started = verdict.kind === 'retry' || verdict.started;
  const attempts = earlierAttempts + (started ? 1 : 0);
  if (verdict.kind === 'bury') {
    await job.updateProgress({ attempts, failure: verdict.failure } satisfies Progress);
    return new UnrecoverableError(verdict.failure.message);
  }
  if (started) await job.updateProgress({ attempts } satisfies Progress);
  if (verdict.kind === 'retry') return new RetryLater(verdict.failure.message, verdict.delayMs);
  await job.moveToWait(token);
  return new WaitingError();
}
