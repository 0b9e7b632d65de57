import { MOST_PAUSED_GENERATORS, PAUSED, RESUMED } from '../transport/protocol.js';
import type { Link } from './link.js';
import type { Run } from './run.js';

/**
 * A thread has `tasksPerThread` places. A run that outlasts its call holds one, and lends it while it waits for subtasks
 * or stands at a `yield`.
 */
export class Places {
  /** The runs that have outlasted their calls, by `runId`. */
  readonly open = new Map<number, Run>();
  pausedCount = 0;
  /** Until the owner has seen a pause, it may not have published the subtasks, which must go before other tasks. */
  unseenPauses = 0;
  /** Generators that stand at a `yield`, with what lets each go on. */
  private readonly standing = new Map<Run, () => void>();
  private readonly mayGoOn = new Set<Run>();
  /** Runs that have submitted a subtask, and pause unless they end first. */
  private readonly forking = new Set<Run>();
  private readonly link: Link;
  private readonly count: number;

  constructor(link: Link, count: number) {
    this.link = link;
    this.count = count;
  }

  get heldCount(): number {
    return this.open.size - this.pausedCount;
  }

  /** What makes this thread a worse choice than an idle one. */
  get load(): number {
    return this.heldCount + (this.standing.size > 0 ? 1 : 0);
  }

  hasFreePlace(): boolean {
    return this.heldCount < this.count && this.unseenPauses === 0 && this.standing.size < MOST_PAUSED_GENERATORS;
  }

  forked(run: Run): void {
    run.subtaskCount++;
    this.forking.add(run);
  }

  /** Its code goes on at once, even if its place has been taken. The borrower may be waiting for it. */
  joined(run: Run): void {
    if (--run.subtaskCount === 0 && run.state === 'paused' && !this.standing.has(run)) this.resume(run);
  }

  /** Resolves once `letGoOn` has been called, and the thread has a place for the generator. */
  standAtYield(run: Run): Promise<void> {
    this.forking.add(run);
    return new Promise((resolve) => this.standing.set(run, resolve));
  }

  letGoOn(run: Run): void {
    if (this.standing.has(run)) this.mayGoOn.add(run);
  }

  /** Call this when no task's code is running. True if it has let a generator go on. */
  update(mayResume: boolean): boolean {
    if (this.forking.size > 0) this.pauseThoseThatWait();
    if (!mayResume || this.mayGoOn.size === 0) return false;
    // An interrupted one needs no place to stop in. If it waited for one, it would seem to ignore the interrupt.
    const run = [...this.mayGoOn].find(({ reason }) => this.heldCount < this.count || reason !== undefined);
    if (run === undefined) return false;
    this.mayGoOn.delete(run);
    this.standing.get(run)!();
    this.standing.delete(run);
    this.resume(run);
    if (run.subtaskCount > 0) this.forking.add(run);
    return true;
  }

  ended(run: Run): void {
    if (run.state === 'paused') this.pausedCount--;
    this.open.delete(run.runId);
  }

  private pauseThoseThatWait(): void {
    for (const run of this.forking) {
      if (run.state !== 'running' || (run.subtaskCount === 0 && !this.standing.has(run))) continue;
      run.state = 'paused';
      this.pausedCount++;
      this.unseenPauses++;
      this.link.report(PAUSED, run.runId, run.startedAt, run.startedAt);
    }
    this.forking.clear();
  }

  private resume(run: Run): void {
    run.state = 'running';
    this.pausedCount--;
    this.link.report(RESUMED, run.runId, run.startedAt, run.startedAt);
  }
}
