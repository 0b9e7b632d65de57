import type { Executor, ThreadInfo } from './executor.js';
import type { Handover, RejectionReason } from './policy.js';
import type { TaskContext, TaskInfo } from './task.js';
import type { ThreadExit } from './thread-factory.js';

export interface TaskStart {
  /** Undefined for a task that runs on its caller. */
  readonly thread: ThreadInfo | undefined;
  readonly startedAt: number;
}

export interface TaskEnd {
  /**
   * `'cancelled'` is an end that the user chose: a cancellation, an eviction or `shutdownNow`. A `'refused'` task went
   * to the policy, which did not run it.
   */
  readonly status: 'fulfilled' | 'failed' | 'cancelled' | 'refused';
  readonly error: unknown;
  readonly thread: ThreadInfo | undefined;
  /** Undefined if the task was submitted while no plugin had `afterExecute`. */
  readonly submittedAt: number | undefined;
  /** Undefined if the task never started. */
  readonly startedAt: number | undefined;
  readonly endedAt: number;
}

export interface BroadcastEnd {
  readonly status: 'fulfilled' | 'failed' | 'cancelled';
  readonly error: unknown;
}

export type ThreadExitReason =
  /** Idle for `keepAliveMs`. */
  | 'idle'
  /** Above a lowered maximum. */
  | 'resized'
  | 'shutdown'
  /** Reached the factory's limit of tasks or heap, or `recycleThreads` was called. */
  | 'recycled'
  /** Ignored an interrupt for `interruptGraceMs`. */
  | 'killed'
  | 'crashed'
  | 'start-failed';

export interface ThreadEnd extends ThreadExit {
  readonly reason: ThreadExitReason;
}

/**
 * Hooks on the owner's thread, all optional. One that throws or rejects is reported to `onUncaughtError` and harms no
 * task. `State` is what `onSubmit` returns for a task. It is undefined for one submitted before the plugin was attached.
 */
export interface Plugin<State = unknown> {
  /** Needed with `attach`, as the key in `context.attachments`. */
  readonly name?: string;
  /** Ignored by `AsyncPoolExecutor`, which has no threads. */
  readonly thread?: ThreadModule | undefined;
  /** May return a function, which is called when the plugin is detached or the pool has terminated. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most plugins return nothing here
  onAttach?(pool: Executor): void | (() => void);
  /** Called inside the submission, in the submitter's async context, before the pool decides. */
  onSubmit?(task: TaskInfo, pool: Executor): State;
  /** Data to copy to the thread with the task. Called right after `onSubmit`. `undefined` costs nothing. */
  attach?(task: TaskInfo, state: State): unknown;
  /** The policy is about to be called. */
  onRejected?(task: TaskInfo, reason: RejectionReason, state: State | undefined, pool: Executor): void;
  /** The task has started. On a thread it may already have ended. */
  beforeExecute?(task: TaskInfo, start: TaskStart, state: State | undefined, pool: Executor): void;
  /**
   * Wraps the call of a task that runs on the owner's thread: a closure, or a task on its caller. `run` starts the task,
   * once, and never throws. If the hook returns without having called it, the task starts then.
   */
  aroundCall?(task: TaskInfo, run: () => void, state: State | undefined, pool: Executor): void;
  /**
   * Called once for each submission, however it ends: also if it was refused or never started. For an interrupted task,
   * called when it really stops.
   */
  afterExecute?(task: TaskInfo, end: TaskEnd, state: State | undefined, pool: Executor): void;
  /** Called by `shutdownNow` for each task that it drops or interrupts. The first plugin to return a handover has it. */
  rescue?(task: TaskInfo, rescue: Rescue, state: State | undefined, pool: Executor): Handover | undefined;
  /** Called inside `broadcast`, in its caller's async context. May return a function, which is called when it ends. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a plugin may only want to know of the call
  onBroadcast?(name: string, pool: Executor): void | ((end: BroadcastEnd) => void);
  /** The thread has loaded the task module and run its set-up. */
  onThreadStart?(thread: ThreadInfo, pool: Executor): void;
  onThreadExit?(thread: ThreadInfo, end: ThreadEnd, pool: Executor): void;
  /** The pool has left `'running'`. Called once. */
  onShutdown?(pool: Executor): void;
  /** The pool is `'tidying'` until this ends. */
  terminated?(pool: Executor): void | Promise<void>;
}

export interface ThreadModule {
  /** A module of `ThreadHooks` to load in each thread: a URL or an absolute path. */
  readonly module: URL | string;
  /** Copied to its `setUp`. */
  readonly options?: unknown;
  /** True if tasks work without the module, so that a policy may still run them on the caller. */
  readonly optional?: boolean | undefined;
}

export interface Rescue {
  readonly started: boolean;
  /** A copy of the task's input. Works only until the hook returns. */
  readInput(): unknown;
}

/** The exports of a plugin's thread module, all optional. */
export interface ThreadHooks {
  /** Runs before the thread's first task. If it fails, the thread does not start. */
  setUp?(thread: { readonly threadName: string; readonly options: unknown }): void | Promise<void>;
  /**
   * Wraps each task. `run` starts the task, once, and returns or throws what the task does. The task's outcome is its
   * own whatever the hook does, and it runs even if the hook never calls `run`. The thread waits for a returned promise.
   */
  aroundTask?(task: { readonly name: string; readonly context: TaskContext }, run: () => unknown): unknown;
  /** Runs when the thread retires or the plugin is detached, but not when the thread crashes or is killed. */
  tearDown?(): void | Promise<void>;
}
