import type { WorkQueue } from '@threadwright/queues';
import type { Plugin } from './plugin.js';
import type { RejectionPolicy } from './policy.js';
import type { TaskInfo, UnstartedTask } from './task.js';

export type RunState = 'running' | 'shutdown' | 'stop' | 'tidying' | 'terminated';

/** What `ThreadPoolExecutor` and `AsyncPoolExecutor` share. */
export interface Executor extends AsyncDisposable {
  readonly name: string;
  /** False for an `AsyncPoolExecutor`, whose tasks are closures on the owner's thread. */
  readonly hasThreads: boolean;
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
  /** Starts one core thread if one is missing. Resolves, to whether it did, once that has loaded the task module. */
  prestartCoreThread(): Promise<boolean>;
  /** The tasks that count as queued, in submission order. */
  queuedTasks(): TaskInfo[];
  /** Takes out and returns the unstarted tasks, as `shutdownNow` does. Running ones finish, and the pool stays open. */
  cancelQueued(): UnstartedTask[];
  /** No task starts until `resume` or a shutdown. The queue still admits. */
  pause(): void;
  resume(): void;
  /** Resolves once nothing is queued or running. */
  whenIdle(): Promise<void>;
  /** Replaces each thread when it is between tasks, so that the task module loads afresh. Resolves when all are ready. */
  recycleThreads(): Promise<void>;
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
  /** True if the work will be tried again, as a backlog's failed attempt is, so that it has not failed for good. */
  readonly willRetry?: boolean | undefined;
}

export interface PoolStats {
  readonly poolSize: number;
  /** Tasks that are running or about to. */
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
  readonly paused: boolean;
  readonly corePoolSize: number;
  readonly maximumPoolSize: number;
  readonly tasksPerThread: number;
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
  /** From 1 to the pool's maximum size. A replacement has the slot of the thread that it replaces. */
  readonly slot: number;
  /** A worker thread's `threadId`. */
  readonly threadId: number | undefined;
  /** A child process's id. */
  readonly pid: number | undefined;
}

export interface RunningTask extends TaskInfo {
  readonly startedAt: number;
}

/** Every time in this API is in milliseconds on the owner's `performance.now()` clock, whichever thread took it. */
export interface ThreadStatus extends ThreadInfo {
  /** A `'retiring'` thread is on its way out. A `'terminating'` one was told to die, and has not yet. */
  readonly state: 'starting' | 'idle' | 'running' | 'retiring' | 'terminating';
  readonly createdAt: number;
  readonly completedTaskCount: number;
  /** How long its event loop has worked, as opposed to waited for events, if its factory can tell. */
  readonly activeMs: number | undefined;
  /** The tasks that it has begun and not finished, oldest first. */
  readonly tasks: readonly RunningTask[];
  /** The first of `tasks`. */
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
