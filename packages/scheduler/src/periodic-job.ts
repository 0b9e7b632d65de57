import { now } from './alarm.js';
import type { Schedule } from './api.js';
import type { Call } from './call.js';
import { Job, type JobOwner } from './job.js';

export interface Rhythm {
  readonly intervalMs: number;
  /** The interval counts from the time that a run was due. Otherwise it counts from the run's end. */
  readonly fixedRate: boolean;
}

/** A task that runs again and again. Its next run is timed only once the last has stopped, so no two overlap. */
export class PeriodicJob extends Job {
  runCount = 0;
  failedCount = 0;
  missedCount = 0;
  readonly #rhythm: Rhythm;
  #mustRetry = false;

  constructor(owner: JobOwner, call: Call, dueAt: number, rhythm: Rhythm) {
    super(owner, call, dueAt);
    this.#rhythm = rhythm;
  }

  get periodic(): true {
    return true;
  }

  cancel(_reason: Error | undefined, mayInterruptIfRunning: boolean): boolean {
    const cancelledRun = this.run?.cancel(mayInterruptIfRunning) ?? false;
    return this.finish() || cancelledRun;
  }

  /** Starts no more runs, and leaves the present one alone. False if it had ended. */
  finish(): boolean {
    if (this.hasEnded) return false;
    this.end();
    return true;
  }

  override runStarted(): void {
    super.runStarted();
    this.runCount++;
    this.#skipMissedRuns();
  }

  runSucceeded(): void {}

  runFailed(error: unknown, chosen: boolean): void {
    this.#mustRetry = this.wasEvicted(error, chosen);
    // A pool that shuts down refuses a run that waits for room, but by then the schedule has ended.
    if (chosen || (this.hasEnded && !this.run!.started)) return;
    this.failedCount++;
    this.owner.reportError(error, this);
  }

  override runStopped(): void {
    const { intervalMs, fixedRate } = this.#rhythm;
    if (!this.#mustRetry) {
      if (!this.run!.started) this.#skipMissedRuns();
      this.dueAt = (fixedRate ? this.dueAt : now()) + intervalMs;
    }
    this.#mustRetry = false;
    super.runStopped();
  }

  /** A late run stands for the latest time that has passed, so that the ones before it do not follow in a burst. */
  #skipMissedRuns(): void {
    const { intervalMs, fixedRate } = this.#rhythm;
    if (!fixedRate) return;
    const missed = Math.floor((now() - this.dueAt) / intervalMs);
    this.missedCount += missed;
    this.dueAt += missed * intervalMs;
  }
}

/** What the user holds of a periodic job. */
export function scheduleOf(job: PeriodicJob): Schedule {
  return {
    cancel: (mayInterruptIfRunning = true) => job.cancel(undefined, mayInterruptIfRunning),
    isCancelled: () => job.hasEnded,
    get runCount() {
      return job.runCount;
    },
    get failedCount() {
      return job.failedCount;
    },
    get missedCount() {
      return job.missedCount;
    },
    get remainingMs() {
      return job.dueAt - now();
    },
  };
}
