import { CancellationError, type Executor } from '@threadwright/core';
import type { SchedulerReport, SchedulerState } from './api.js';
import { nameOf } from './call.js';
import { Dispatcher } from './dispatcher.js';
import { byDueTime } from './heap.js';
import type { Job, JobOwner } from './job.js';
import { PeriodicJob } from './periodic-job.js';
import { Run } from './run.js';
import { Signals } from './signals.js';
import { Timetable } from './timetable.js';

const MOST_NAMES_SHOWN = 10;

/*
 * All the jobs of one scheduler, and its state, which only moves forward:
 *
 *   running           -> shutdown     shutdown(), or the pool's own shutdown
 *   running, shutdown -> stop         shutdownNow()
 *   shutdown, stop    -> terminated   no job is pending, and every run has stopped
 */
export class Jobs implements JobOwner {
  state: SchedulerState = 'running';
  readonly terminationListeners = new Set<() => void>();
  readonly #pool: Executor;
  readonly #pending: Timetable<Job>;
  /** Those that have a run, in the order of submission. */
  readonly #submitted = new Set<Job>();
  readonly #dispatcher: Dispatcher;
  readonly #signals = new Signals<Job>((job) => this.#abort(job));
  readonly #detach: (() => void) | undefined;

  constructor(pool: Executor, keepsProcessAlive: boolean) {
    this.#pool = pool;
    this.#pending = new Timetable((job) => this.#submit(job), keepsProcessAlive);
    this.#dispatcher = new Dispatcher(pool);
    if (pool.state === 'running') this.#detach = pool.use({ onShutdown: () => this.#losePool() });
    else this.state = 'terminated';
  }

  get pendingCount(): number {
    return this.#pending.items.length;
  }

  add(job: Job): void {
    const { signal } = job.call;
    this.#pending.add(job);
    if (signal?.aborted) this.#abort(job);
    else if (signal !== undefined) this.#signals.watch(signal, job);
  }

  runStarted(): void {
    this.#pending.confirm();
  }

  runStopped(job: Job): void {
    if (!job.run!.started) this.#pending.confirm();
    job.run = undefined;
    this.#submitted.delete(job);
    if (this.#submitted.size === 0) this.#dispatcher.rest();
    if (!job.hasEnded) this.#pending.add(job);
    this.#tryTerminate();
  }

  jobEnded(job: Job): void {
    this.#pending.remove(job);
    if (job.call.signal !== undefined) this.#signals.unwatch(job.call.signal, job);
    this.#tryTerminate();
  }

  reportError(error: unknown, job: Job): void {
    this.#pool.reportError(error, { taskName: nameOf(job.call) });
  }

  shutdown(): void {
    if (this.state !== 'running') return;
    this.state = 'shutdown';
    for (const job of this.#latestFirst()) {
      if (!(job instanceof PeriodicJob)) continue;
      // A run that has started keeps its outcome, so that a failure is still counted and reported.
      if (job.run?.started) job.finish();
      else job.cancel(undefined, false);
    }
    this.#tryTerminate();
  }

  shutdownNow(): Omit<SchedulerReport, 'terminated'> {
    if (this.state !== 'terminated') this.state = 'stop';
    // One error for all: a million stack traces would take seconds.
    const reason = new CancellationError(`The scheduler of pool "${this.#pool.name}" was stopped`);
    const cancelled = this.#latestFirst().filter((job) => job.cancel(reason, true));
    for (const { run } of this.#submitted) run!.interrupt();
    // Only the pool knows whether a thread has taken a task. One that none had, it ends inside the cancellation.
    const wasRunning = ({ run }: Job): boolean => run !== undefined && (run.started || run.isInPool);
    cancelled.sort(byDueTime);
    this.#tryTerminate();
    return {
      unstarted: cancelled.filter((job) => !wasRunning(job)).map((job) => job.describe()),
      interrupted: cancelled.filter(wasRunning).map((job) => job.describe()),
    };
  }

  #submit(job: Job): void {
    const run = new Run(job);
    job.run = run;
    this.#submitted.add(job);
    job.scope.runInAsyncScope(this.#dispatcher.submit, this.#dispatcher, run, job.call);
  }

  #abort(job: Job): void {
    const { call } = job;
    const message = `Task "${nameOf(call)}" was cancelled by its signal`;
    job.cancel(new CancellationError(message, { cause: call.signal!.reason }), true);
  }

  /** A pool that is shut down takes no more tasks, so the delayed tasks that are still pending can never run. */
  #losePool(): void {
    const reason = new CancellationError(
      `Pool "${this.#pool.name}" was shut down before the scheduled task was submitted`,
    );
    const lost = this.#pending.items.filter((job) => !job.periodic);
    for (const job of lost) job.cancel(reason, true);
    this.shutdown();
    if (lost.length > 0) this.#pool.reportError(lostTasksError(this.#pool, lost));
  }

  /** Cancelling a run makes room in the pool, and a later one must not be started in it. */
  #latestFirst(): Job[] {
    return [...this.#submitted, ...this.#pending.items].reverse();
  }

  #tryTerminate(): void {
    if (this.state === 'running' || this.state === 'terminated') return;
    if (this.pendingCount > 0 || this.#submitted.size > 0) return;
    this.state = 'terminated';
    this.#detach?.();
    for (const listener of this.terminationListeners) listener();
  }
}

function lostTasksError(pool: Executor, jobs: Job[]): Error {
  const unstarted = jobs.sort(byDueTime).map((job) => job.describe());
  const names = [...new Set(unstarted.map(({ name }) => `"${name}"`))].slice(0, MOST_NAMES_SHOWN).join(', ');
  const error = new CancellationError(
    `Pool "${pool.name}" was shut down while its scheduler held delayed tasks, so ${jobs.length} will never run ` +
      `(${names}). Close the scheduler before the pool, or call the scheduler's shutdownNow().`,
  );
  // Not enumerable, so that printing the error does not print every input.
  return Object.defineProperty(error, 'unstarted', { value: unstarted });
}
