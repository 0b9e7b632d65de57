import {
  type AsyncPoolExecutor,
  type Closure,
  type ClosureOptions,
  checkOption,
  checkOptions,
  type Executor,
  type Future,
  type GracefulShutdownOptions,
  type OptionRule,
  optionRules,
  RejectedExecutionError,
  type TaskName,
  type TaskOptions,
  type TaskResult,
} from '@threadwright/core';
import { Alarm, now } from './alarm.js';
import type {
  DelayOptions,
  FixedDelayOptions,
  FixedRateOptions,
  InputOf,
  OptionsOf,
  Schedule,
  ScheduledTask,
  SchedulerOptions,
  SchedulerReport,
  SchedulerState,
  TasksOf,
} from './api.js';
import { type Call, makeCall, nameOf } from './call.js';
import { DelayedJob, failedFuture } from './delayed-job.js';
import { Jobs } from './jobs.js';
import { PeriodicJob, scheduleOf } from './periodic-job.js';

const POOL = optionRules.withMethods('a ThreadPoolExecutor or an AsyncPoolExecutor', 'submitWhenReady', 'use');
const DELAY: OptionRule = ['a finite number of milliseconds', Number.isFinite, 'range'];
const INTERVAL: OptionRule = [
  'a finite number of milliseconds above 0',
  (value) => Number.isFinite(value) && (value as number) > 0,
  'range',
];

type AnyOptions = TaskOptions & DelayOptions & FixedRateOptions;

/** Java's `ScheduledThreadPoolExecutor`, in front of either executor: runs tasks after a delay, or periodically. */
export class Scheduler<Pool extends Executor = Executor> implements AsyncDisposable {
  readonly pool: Pool;
  readonly #jobs: Jobs;

  constructor(pool: Pool, options: SchedulerOptions = {}) {
    this.pool = checkOption('pool', pool, POOL);
    checkOptions(options, { daemon: optionRules.boolean });
    this.#jobs = new Jobs(pool, !options.daemon);
  }

  /** Only moves forward. */
  get state(): SchedulerState {
    return this.#jobs.state;
  }

  /** How many tasks it holds. One that it has submitted counts in the pool's `stats()` instead. */
  get pendingCount(): number {
    return this.#jobs.pendingCount;
  }

  /** Copies the input now, and runs the task once, after `delayMs`. Never throws: a refusal rejects the future. */
  schedule<Name extends TaskName<TasksOf<Pool>>>(
    name: Name,
    input: InputOf<TasksOf<Pool>[Name]>,
    options: DelayOptions & OptionsOf<TasksOf<Pool>[Name]>,
  ): Future<TaskResult<TasksOf<Pool>[Name]>>;
  schedule<Result>(
    this: Scheduler<AsyncPoolExecutor>,
    closure: Closure<Result>,
    options: DelayOptions & ClosureOptions,
  ): Future<Result>;
  schedule(task: Call['task'], second: unknown, third?: unknown): Future<unknown> {
    try {
      const { delayMs, ...options } = this.#open(task, second, third);
      const dueAt = dueAfter('delayMs', delayMs);
      const job = new DelayedJob(this.#jobs, makeCall(task, second, options, false), dueAt);
      this.#jobs.add(job);
      return job.future;
    } catch (error) {
      return failedFuture(error);
    }
  }

  /** Runs the task every `periodMs`. Throws a refusal. A run's failure goes to the pool's `onUncaughtError`. */
  scheduleAtFixedRate<Name extends TaskName<TasksOf<Pool>>>(
    name: Name,
    input: InputOf<TasksOf<Pool>[Name]>,
    options: FixedRateOptions & OptionsOf<TasksOf<Pool>[Name]>,
  ): Schedule;
  scheduleAtFixedRate(
    this: Scheduler<AsyncPoolExecutor>,
    closure: Closure<unknown>,
    options: FixedRateOptions & ClosureOptions,
  ): Schedule;
  scheduleAtFixedRate(task: Call['task'], second: unknown, third?: unknown): Schedule {
    return this.#repeat('periodMs', task, second, third);
  }

  /** As `scheduleAtFixedRate`, with `delayMs` from the end of each run to the start of the next. */
  scheduleWithFixedDelay<Name extends TaskName<TasksOf<Pool>>>(
    name: Name,
    input: InputOf<TasksOf<Pool>[Name]>,
    options: FixedDelayOptions & OptionsOf<TasksOf<Pool>[Name]>,
  ): Schedule;
  scheduleWithFixedDelay(
    this: Scheduler<AsyncPoolExecutor>,
    closure: Closure<unknown>,
    options: FixedDelayOptions & ClosureOptions,
  ): Schedule;
  scheduleWithFixedDelay(task: Call['task'], second: unknown, third?: unknown): Schedule {
    return this.#repeat('delayMs', task, second, third);
  }

  /** Takes no more tasks, ends the periodic ones, and lets the delayed ones run. Does not wait. The pool stays open. */
  shutdown(): void {
    this.#jobs.shutdown();
  }

  /** Interrupts its running tasks, and returns the unstarted ones in the order that they were due. None of those runs. */
  shutdownNow(): ScheduledTask[] {
    return this.#jobs.shutdownNow().unstarted;
  }

  /** Resolves to true once it is shut down and its last task has stopped, or to false at the timeout. */
  async awaitTermination(timeoutMs = Infinity): Promise<boolean> {
    return this.#waitForTermination(checkOption('timeoutMs', timeoutMs, optionRules.duration));
  }

  /** `shutdown`, wait, `shutdownNow`, wait. */
  async shutdownGracefully(options: GracefulShutdownOptions = {}): Promise<SchedulerReport> {
    const { duration } = optionRules;
    checkOptions(options, { timeoutMs: duration, forceTimeoutMs: duration, signal: optionRules.signal });
    const { timeoutMs = 30_000, forceTimeoutMs = 5000, signal } = options;
    this.shutdown();
    await this.#waitForTermination(timeoutMs, signal);
    const cancelled = this.#jobs.shutdownNow();
    return { terminated: await this.#waitForTermination(forceTimeoutMs), ...cancelled };
  }

  /** `shutdown`, then waits with no deadline. */
  async close(): Promise<void> {
    this.shutdown();
    await this.#waitForTermination(Infinity);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Checks that the task can be scheduled, and returns its options, which follow a closure or else an input. */
  #open(task: Call['task'], second: unknown, third: unknown): AnyOptions {
    const { hasThreads, name: poolName } = this.pool;
    if (hasThreads) checkOption("A task's name", task, optionRules.string);
    else checkOption('A task', task, optionRules.function);
    if (this.state !== 'running') {
      const message = `The scheduler of pool "${poolName}" refused task "${nameOf({ task })}": it is shut down.`;
      throw new RejectedExecutionError(message, { poolName, reason: 'shutdown', stats: this.pool.stats() });
    }
    return checkOption('options', hasThreads ? third : second, optionRules.object) as AnyOptions;
  }

  #repeat(interval: 'periodMs' | 'delayMs', task: Call['task'], second: unknown, third: unknown): Schedule {
    const { initialDelayMs = 0, [interval]: intervalMs, ...options } = this.#open(task, second, third);
    const rhythm = { intervalMs: checkOption(interval, intervalMs, INTERVAL), fixedRate: interval === 'periodMs' };
    const dueAt = dueAfter('initialDelayMs', initialDelayMs);
    const job = new PeriodicJob(this.#jobs, makeCall(task, second, options, true), dueAt, rhythm);
    this.#jobs.add(job);
    return scheduleOf(job);
  }

  /** Keeps the process alive while it waits, unless the scheduler is running and the wait has no end. */
  #waitForTermination(timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    const jobs = this.#jobs;
    if (jobs.state === 'terminated' || signal?.aborted) return Promise.resolve(jobs.state === 'terminated');
    return new Promise((resolve) => {
      const end = (): void => {
        alarm.clear();
        signal?.removeEventListener('abort', end);
        jobs.terminationListeners.delete(end);
        resolve(jobs.state === 'terminated');
      };
      const alarm = new Alarm(end, timeoutMs !== Infinity || jobs.state !== 'running');
      alarm.set(now() + timeoutMs);
      signal?.addEventListener('abort', end);
      jobs.terminationListeners.add(end);
    });
  }
}

function dueAfter(option: string, delayMs: number): number {
  return now() + Math.max(0, checkOption(option, delayMs, DELAY));
}
