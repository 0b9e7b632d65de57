import type { Timer } from './crew.js';
import type { Pool } from './pool.js';
import type { Worker } from './worker.js';

const FIRST_BACK_OFF_MS = 50;
const LONGEST_BACK_OFF_MS = 1000;

/** Starts threads: all at once while starts succeed, and one at a time, with back-off, after one has failed. */
export class Launcher {
  private readonly pool: Pool;
  private readonly delayed = new Set<Worker>();
  private readonly starting = new Set<Worker>();
  private backOffMs = 0;
  private notBefore = 0;
  private timer: Timer | undefined = undefined;
  /** A failure that is held back while another thread may yet start. If none does, the tasks get that one's. */
  private heldFailure: Error | undefined = undefined;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** Whether some thread is not ready yet. */
  get isBusy(): boolean {
    return this.delayed.size + this.starting.size > 0;
  }

  launch(worker: Worker): void {
    this.delayed.add(worker);
    this.proceed();
  }

  succeeded(worker: Worker): void {
    this.backOffMs = 0;
    this.forget(worker);
    this.reportHeldFailure();
  }

  /** Call this when a thread is no longer wanted, or gone. */
  forget(worker: Worker): void {
    this.delayed.delete(worker);
    this.starting.delete(worker);
    this.proceed();
  }

  /** The thread is already out of the roster. `told` is whether somebody has had the error. */
  failed(worker: Worker, error: Error, told: boolean): void {
    const { clock, roster, workload, outcomes } = this.pool;
    // Threads that were started together and fail together are one attempt.
    if (clock.now() >= this.notBefore) {
      this.backOffMs = Math.min(LONGEST_BACK_OFF_MS, this.backOffMs * 2 || FIRST_BACK_OFF_MS);
    }
    this.backOffMs ||= FIRST_BACK_OFF_MS;
    this.notBefore = clock.now() + this.backOffMs;
    this.forget(worker);
    this.heldFailure = told ? undefined : error;
    if (roster.size > this.delayed.size + this.starting.size) this.reportHeldFailure();
    else if (this.starting.size === 0) {
      // No thread runs and none is about to, so the tasks would wait for ever.
      for (const other of [...this.delayed]) roster.dismiss(other, 'start-failed', error);
      const stranded = workload.drain();
      if (stranded.length > 0) this.heldFailure = undefined;
      for (const task of stranded) outcomes.dropIfUndecided(task, 'failed', error);
      this.reportHeldFailure();
    }
  }

  reportHeldFailure(): void {
    const error = this.heldFailure;
    this.heldFailure = undefined;
    if (error !== undefined) this.pool.reportError(error);
  }

  private proceed(): void {
    this.timer?.cancel();
    this.timer = undefined;
    for (const worker of this.delayed) {
      if (this.backOffMs > 0) {
        if (this.starting.size > 0) return;
        const waitMs = this.notBefore - this.pool.clock.now();
        if (waitMs > 0) {
          this.timer = this.pool.setTimer(() => this.proceed(), waitMs);
          return;
        }
      }
      this.delayed.delete(worker);
      this.starting.add(worker);
      worker.phase = 'starting';
      this.pool.crew.start(worker);
    }
  }
}
