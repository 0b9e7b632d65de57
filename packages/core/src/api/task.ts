import type { Transferable } from 'node:worker_threads';

/** The second argument of every task. */
export interface TaskContext {
  /** Aborts when the task is interrupted. Its `reason` is a `CancellationError` or a `TimeoutError`. */
  readonly signal: AbortSignal;
  readonly threadName: string;
  /** What each plugin's `attach` hook gave at submission, by the plugin's name. */
  readonly attachments: Readonly<Record<string, unknown>>;
  /** Throws the signal's reason once the task is interrupted. Works inside a synchronous loop. */
  throwIfInterrupted(): void;
  /** Moves `transfer` to the owner with the next value that the task returns or yields. Returns `value`. */
  transfer<Value>(value: Value, transfer: readonly Transferable[]): Value;
}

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
}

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
}

/** A task that has left the pool without finishing, with a copy of its input. A closure is its own input. */
export interface UnstartedTask {
  readonly name: string;
  readonly input: unknown;
  readonly priority: number;
}

/** A real Promise for a task's result. */
export interface Future<Result> extends Promise<Result> {
  /** Dequeues or interrupts the task and rejects with `CancellationError`. False if the future has already settled. */
  cancel(): boolean;
  /** True once it has rejected with an outcome that the user chose, which is never an unhandled rejection. */
  readonly quiet?: true;
}

type TaskFunction = (input: never, context: TaskContext) => unknown;

/** The task module's type when none is given: any name, unknown input and result. */
export type UntypedTasks = Record<string, (input: unknown, context: TaskContext) => unknown>;

export type TaskName<Tasks> = {
  [Name in keyof Tasks]-?: Tasks[Name] extends TaskFunction ? Name : never;
}[keyof Tasks] &
  string;

export type TaskInput<Task> = Task extends (...args: infer Args) => unknown
  ? Args extends []
    ? undefined
    : Args[0]
  : never;

export type TaskResult<Task> = Task extends (...args: never) => infer Result ? Awaited<Result> : never;

/** What a generator task yields. */
export type TaskYield<Task> =
  TaskResult<Task> extends AsyncIterable<infer Value>
    ? Value
    : TaskResult<Task> extends Iterable<infer Value>
      ? Awaited<Value>
      : unknown extends TaskResult<Task>
        ? unknown
        : never;

/** The names that `stream` takes. */
export type StreamTaskName<Tasks> = {
  [Name in TaskName<Tasks>]: unknown extends TaskResult<Tasks[Name]>
    ? Name
    : TaskResult<Tasks[Name]> extends (AsyncIterable<unknown> | Iterable<unknown>) & object
      ? Name
      : never;
}[TaskName<Tasks>];

/** The arguments after the name. The input may be left out where the task takes none. */
export type TaskArguments<Task, Options = TaskOptions> =
  undefined extends TaskInput<Task>
    ? [input?: TaskInput<Task>, options?: Options]
    : [input: TaskInput<Task>, options?: Options];

/** One call of a task, for a batch that mixes tasks. */
export type TaskCall<Tasks> = {
  [Name in TaskName<Tasks>]: { readonly name: Name } & (undefined extends TaskInput<Tasks[Name]>
    ? { readonly input?: TaskInput<Tasks[Name]> }
    : { readonly input: TaskInput<Tasks[Name]> });
}[TaskName<Tasks>];

/** The work that an `AsyncPoolExecutor` runs. */
export type Closure<Result> = (context: TaskContext) => Result | PromiseLike<Result>;
