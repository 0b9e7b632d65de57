import type { TaskInput, TaskOptions, TaskProgress, ThreadPoolExecutor, UnstartedTask } from '@threadwright/core';

export interface SchedulerOptions {
  /** Lets the process exit while tasks wait for their time, and abandons them. Default false. */
  daemon?: boolean | undefined;
}

export interface DelayOptions {
  /** How long from now the task is due. With 0 or less, it is due at once. */
  delayMs: number;
}

export interface FixedRateOptions {
  /** How long from now the first run is due. Default 0. */
  initialDelayMs?: number | undefined;
  /** From the time that one run is due to the time that the next is. */
  periodMs: number;
}

export interface FixedDelayOptions {
  /** How long from now the first run is due. Default 0. */
  initialDelayMs?: number | undefined;
  /** From the end of one run to the time that the next is due. */
  delayMs: number;
}

/** A periodic task. */
export interface Schedule {
  /** Ends the schedule. A run that has started is interrupted, unless the argument is false. False if it had ended. */
  cancel(mayInterruptIfRunning?: boolean): boolean;
  /** True once it has ended, by `cancel`, its signal or a shutdown. */
  isCancelled(): boolean;
  /** The runs that have started. */
  readonly runCount: number;
  /** The runs that threw, timed out or could not start. Each went to the pool's `onUncaughtError`. */
  readonly failedCount: number;
  /** The runs at a fixed rate that were skipped, because a later one was already due. */
  readonly missedCount: number;
  /** How long until the next run is due. Zero or less while a run is due or under way. */
  readonly remainingMs: number;
}

/** A task that a shutdown cancelled. */
export interface ScheduledTask extends UnstartedTask {
  /** How long it still had to wait. Zero or less if it was due. */
  readonly remainingMs: number;
  readonly periodic: boolean;
}

export interface SchedulerReport {
  readonly terminated: boolean;
  /** The tasks that had not started at the deadline, in the order in which they were due. */
  readonly unstarted: ScheduledTask[];
  /** The tasks that were running at the deadline. */
  readonly interrupted: ScheduledTask[];
}

export type SchedulerState = 'running' | 'shutdown' | 'stop' | 'terminated';

/** The type of a pool's task module. A pool of closures has no named tasks. */
export type TasksOf<Pool> = Pool extends ThreadPoolExecutor<infer Tasks> ? Tasks : Record<never, never>;

/** The task options, with `onProgress` typed by what the task reports. */
export type OptionsOf<Task> = Omit<TaskOptions, 'onProgress'> & {
  onProgress?: unknown extends TaskProgress<Task>
    ? TaskOptions['onProgress']
    : ((value: TaskProgress<Task>) => unknown) | undefined;
};

/** The input cannot be left out, since the options follow it, so a task that takes none accepts `null` too. */
export type InputOf<Task> = [TaskInput<Task>] extends [undefined] ? null | undefined : TaskInput<Task>;
