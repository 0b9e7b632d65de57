import type { WorkQueue } from '@threadwright/queues';
import type { TaskContext, TaskInfo, UnstartedTask } from './task.js';
import type { ThreadExit } from './thread-factory.js';

export type RunState = 'running' | 'shutdown' | 'stop' | 'tidying' | 'terminated';

/** What `ThreadPoolExecutor` and `AsyncPoolExecutor` share. */
export interface Executor extends AsyncDisposable {
  readonly name: string;
  /** Only moves forward. */
  readonly state: RunState;
  /** The stack of the constructor call. */
  readonly creationStack: string;
  stats(): PoolStats;
  /** The threads in the pool, and those that have left it but not yet exited. */
  threads(): ThreadStatus[];
  /** Attaches a plugin, and returns a function that detaches it. */
  use<State>(plugin: Plugin<State>): () => void;
  /** Applies all of the changes or, if one is invalid, none. */
  reconfigure(changes: Reconfiguration): void;
  /** Resolves, to the number of threads that it started, once the core threads have loaded the task module. */
  prestartAllCoreThreads(): Promise<number>;
  /** Hands a failure that has no future to go to, such as a plugin's own, to `onUncaughtError`. */
  reportError(error: unknown, origin?: ErrorOrigin): void;
  /** Takes no more tasks and finishes the queue. Does not wait. */
  shutdown(): void;
  /** Interrupts running tasks, and returns the unstarted ones in queue order. None of those runs. */
  shutdownNow(): UnstartedTask[];
  /** Resolves to true once the pool is terminated, or to false at the timeout. */
  awaitTermination(timeoutMs?: number): Promise<boolean>;
  /** `shutdown`, wait, `shutdownNow`, wait. */
  shutdownGracefully(options?: GracefulShutdownOptions): Promise<ShutdownReport>;
  /** `shutdown`, then waits with no deadline. */
  close(): Promise<void>;
}

export interface ExecutorOptions {
  name?: string | undefined;
  corePoolSize?: number | undefined;
  maximumPoolSize?: number | undefined;
  keepAliveMs?: number | undefined;
  allowCoreThreadTimeOut?: boolean | undefined;
  queue?: WorkQueue<TaskInfo> | undefined;
  maxQueuedBytes?: number | undefined;
  growth?: 'queue-first' | 'eager' | undefined;
  rejectionPolicy?: RejectionPolicy | undefined;
  interruptGraceMs?: number | undefined;
  onUncaughtError?: ((error: unknown, origin: ErrorOrigin) => void) | undefined;
  plugins?: readonly Plugin[] | undefined;
}

export interface Reconfiguration
  extends Pick<
    ExecutorOptions,
    'corePoolSize' | 'maximumPoolSize' | 'keepAliveMs' | 'allowCoreThreadTimeOut' | 'maxQueuedBytes' | 'rejectionPolicy'
  > {
  queueCapacity?: number | undefined;
}

/** Where a failure with no future came from. */
export interface ErrorOrigin {
  readonly poolName?: string | undefined;
  readonly taskName?: string | undefined;
  readonly threadName?: string | undefined;
  /** The plugin hook that threw, if one did. */
  readonly hook?: string | undefined;
}

export interface PoolStats {
  readonly poolSize: number;
  /** Threads that run a task or are about to take one. */
  readonly activeCount: number;
  readonly largestPoolSize: number;
  readonly queueSize: number;
  readonly queuedBytes: number;
  /** Submissions that wait for room: `submitWhenReady`, `map`, `stream`, `invokeAll` and `invokeAny`. */
  readonly waitingCount: number;
  /** Completed, active and queued tasks together. */
  readonly taskCount: number;
  /** Includes failures. Leaves out tasks that were cancelled or discarded before they started. */
  readonly completedTaskCount: number;
  readonly failedTaskCount: number;
  /** Every call of the rejection policy. */
  readonly rejectedCount: number;
  /** Every failure that went to `onUncaughtError`. */
  readonly uncaughtErrorCount: number;
  readonly corePoolSize: number;
  readonly maximumPoolSize: number;
  readonly keepAliveMs: number;
  readonly allowCoreThreadTimeOut: boolean;
  readonly queueCapacity: number;
  readonly maxQueuedBytes: number;
  readonly growth: 'queue-first' | 'eager';
  readonly interruptGraceMs: number;
}

export interface ThreadInfo {
  /** Counts up from 1 within a pool. */
  readonly id: number;
  readonly name: string;
  /** A worker thread's `threadId`. */
  readonly threadId: number | undefined;
  /** A child process's id. */
  readonly pid: number | undefined;
}

/** Every time in this API is in milliseconds on the owner's `performance.now()` clock, whichever thread took it. */
export interface ThreadStatus extends ThreadInfo {
  /** A `'retiring'` thread is on its way out. A `'terminating'` one was told to die, and has not yet. */
  readonly state: 'starting' | 'idle' | 'running' | 'retiring' | 'terminating';
  readonly createdAt: number;
  readonly completedTaskCount: number;
  /** How long its event loop has worked, as opposed to waited for events, if its factory can tell. */
  readonly activeMs: number | undefined;
  readonly task: TaskInfo | undefined;
  /** When it began `task`. */
  readonly startedAt: number | undefined;
}

export interface GracefulShutdownOptions {
  /** How long accepted work has to finish. Default 30,000. */
  timeoutMs?: number | undefined;
  /** How long interrupted work then has to stop. Default 5,000. */
  forceTimeoutMs?: number | undefined;
  /** Ends the first wait early. */
  signal?: AbortSignal | undefined;
}

export interface ShutdownReport {
  readonly terminated: boolean;
  readonly unstarted: UnstartedTask[];
  readonly interrupted: TaskInfo[];
  /** The threads that are still there, with their tasks, if the pool did not terminate. */
  readonly stuck: ThreadStatus[];
}

/** Decides what becomes of a task that the pool cannot take. */
export interface RejectionPolicy {
  /**
   * Called inside the submission. What it throws rejects the future, or is thrown by `execute`. If it returns without
   * having placed the task, the task is discarded: its future rejects with `RejectedExecutionError`, quietly.
   */
  rejected(rejection: Rejection): void;
}

export type RejectionReason = 'saturated' | 'shutdown';

/** One refused submission. Its methods work only until the policy returns. */
export interface Rejection {
  readonly pool: Executor;
  readonly task: TaskInfo;
  readonly reason: RejectionReason;
  /** A copy of the task's input. A closure is its own input. */
  readInput(): unknown;
  /** The `RejectedExecutionError` that says which pool, why, and its sizes now. `detail` adds a sentence. */
  toError(detail?: string): Error;
  /** Offers the task to the pool again, with no further call of the policy. True if it was taken. */
  retry(): boolean;
  /** Discards the queued task that would run first (on a priority queue, last). False if nothing is queued. */
  evictOldest(): boolean;
  /**
   * Runs the task now, on the calling thread, out of `tasks` (a closure needs none). Throws a refusal after shutdown,
   * and where the caller lacks state that the threads have.
   */
  runOnCaller(tasks?: object): void;
  /** Takes the task out of the pool's hands. See `Handover`. */
  defer(handover: Handover): void;
}

/**
 * Resolves, once a task is safe elsewhere, to the error that its future then rejects with, quietly. If it rejects, that
 * is the task's failure. The pool does not terminate until it settles.
 */
export type Handover = Promise<Error>;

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

export type ThreadExitReason =
  /** Idle for `keepAliveMs`. */
  | 'idle'
  /** Above a lowered maximum. */
  | 'resized'
  | 'shutdown'
  /** Reached the factory's limit of tasks or heap. */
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
