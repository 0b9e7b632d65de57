import type { Transferable } from 'node:worker_threads';
import type {
  CallArguments,
  Callbacks,
  TaskArguments,
  TaskResult,
  UntypedCallbacks,
  UntypedTasks,
} from './task-types.js';

/** A value of `orderKey` or `threadKey`. `1` and `'1'` are different keys. */
export type TaskKey = string | number;

/**
 * The second argument of every task. Its type parameters are what the task may ask for: the owner's callbacks, the
 * values that it reports as progress, and the tasks that it submits.
 */
export interface TaskContext<OwnerCallbacks = UntypedCallbacks, Progress = unknown, Tasks = UntypedTasks> {
  /** Aborts when the task is interrupted. Its `reason` is a `CancellationError` or a `TimeoutError`. */
  readonly signal: AbortSignal;
  readonly threadName: string;
  /** What each plugin's `attach` hook gave at submission, by the plugin's name. */
  readonly attachments: Readonly<Record<string, unknown>>;
  /** Throws the signal's reason once the task is interrupted. Works inside a synchronous loop. */
  throwIfInterrupted(): void;
  /** Moves `transfer` to the owner with the next value that the task returns or yields. Returns `value`. */
  transfer<Value>(value: Value, transfer: readonly Transferable[]): Value;
  /** Calls one of the owner's `callbacks` with a copy of the input. An interrupt rejects it. */
  call<Name extends keyof OwnerCallbacks & string>(
    name: Name,
    ...input: CallArguments<OwnerCallbacks[Name]>
  ): Promise<TaskResult<OwnerCallbacks[Name]>>;
  /** Like `call`, but blocks the thread until the answer or an interrupt comes. */
  callSync<Name extends keyof OwnerCallbacks & string>(
    name: Name,
    ...input: CallArguments<OwnerCallbacks[Name]>
  ): TaskResult<OwnerCallbacks[Name]>;
  /** Gives a copy of `value` to the submission's `onProgress`. Blocks while the owner is far behind. */
  progress(value: Progress): void;
  /** Runs a subtask on the same pool. While any is unfinished, this task's thread may run others. */
  submit<Name extends keyof Tasks & string>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], SubtaskOptions>
  ): Future<TaskResult<Tasks[Name]>>;
}

/** Declared as a method so that, where the task does not say what it reports, a function of any value will do. */
export type ProgressListener<Progress> = { listen(value: Progress): unknown }['listen'];

export interface TaskOptions {
  /** Cancels the task when it aborts. */
  signal?: AbortSignal | undefined;
  /** Read only by a priority queue: higher first, ties in submission order. Default 0. */
  priority?: number | undefined;
  /** Parts of the input to move instead of copying. A refused submission detaches nothing. */
  transfer?: readonly Transferable[] | undefined;
  /** How long the task may run, counted from its start. */
  timeoutMs?: number | undefined;
  /** How long the task may wait to start. */
  queueTimeoutMs?: number | undefined;
  /** Any value, for queues, policies and plugins to read. It stays on the owner's thread. */
  tag?: unknown;
  /** Tasks with one key run one at a time, in the order submitted. */
  orderKey?: TaskKey | undefined;
  /** Tasks with one key run in one slot, for as long as the pool keeps its size. */
  threadKey?: TaskKey | undefined;
  /** Functions that the task and its subtasks may call, beside the pool's. They win where the names are the same. */
  callbacks?: Callbacks | undefined;
  /** Gets each value of `context.progress`, in order, before the future settles. */
  onProgress?: ProgressListener<unknown> | undefined;
}

/** A subtask has its parent's callbacks. Its `tag` is copied to the owner. */
export type SubtaskOptions = Omit<TaskOptions, 'callbacks' | 'onProgress'>;

/** A task as queues, policies and plugins see it. */
export interface TaskInfo {
  /** Counts up from 1 within a pool, in submission order. */
  readonly id: number;
  readonly name: string;
  readonly priority: number;
  readonly tag: unknown;
  readonly timeoutMs: number | undefined;
  /** The memory that the copy of its input holds. 0 until the input is copied, and for a closure. */
  readonly inputBytes: number;
  readonly orderKey?: TaskKey | undefined;
  readonly threadKey?: TaskKey | undefined;
  /** The task that submitted it, if it is a subtask. */
  readonly parent?: TaskInfo | undefined;
  /** The options of its submission that are functions on the owner's thread, and so cannot be stored or sent elsewhere. */
  readonly localOptions?: readonly ('callbacks' | 'onProgress')[] | undefined;
}

/** A task that has left the pool without finishing, with a copy of its input. A closure is its own input. */
export interface UnstartedTask {
  readonly name: string;
  readonly input: unknown;
  readonly priority: number;
  readonly orderKey?: TaskKey;
  readonly threadKey?: TaskKey;
}

/** A real Promise for a task's result. */
export interface Future<Result> extends Promise<Result> {
  /**
   * Rejects with `CancellationError`, and takes the task out of the queue. One that has started is interrupted or, with
   * `false`, left to finish. Returns false if the future has already settled.
   */
  cancel(mayInterrupt?: boolean): boolean;
  /** True once it has rejected with an outcome that the user chose, which is never an unhandled rejection. */
  readonly quiet?: true;
}

/** As the JDK's `Future.State`. */
export type FutureState = 'running' | 'success' | 'failed' | 'cancelled';

/** The work that an `AsyncPoolExecutor` runs. */
export type Closure<Result> = (context: TaskContext) => Result | PromiseLike<Result>;
