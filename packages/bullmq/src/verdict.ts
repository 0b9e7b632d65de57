import type { Verdict } from '@threadwright/durable';
import { type Job, UnrecoverableError } from 'bullmq';
import type { JobData, Progress } from './job.js';

/**
 * Moves the job as the verdict says. A task's error is never thrown to the worker, which takes some messages and names
 * for commands.
 */
export async function storeVerdict(
  verdict: Verdict,
  job: Job<JobData>,
  token: string,
  before: Progress,
): Promise<void> {
  if (verdict.kind === 'done') {
    await job.moveToCompleted(undefined, token, false);
    return;
  }
  const started = verdict.kind === 'retry' || verdict.started;
  const counted = started ? { attempts: before.attempts + 1 } : before;
  const progress: Progress = { ...counted, lease: job.attemptsStarted };
  if (verdict.kind === 'bury') {
    await job.updateProgress({ ...progress, failure: verdict.failure } satisfies Progress);
    await job.moveToFailed(new UnrecoverableError(verdict.failure.message), token, false);
    return;
  }
  await job.updateProgress(progress);
  if (verdict.delayMs === undefined) await job.moveToWait(token);
  else await job.moveToDelayed(Date.now() + verdict.delayMs, token);
}
