import type { ProgressListener, TaskContext, TaskOptions } from './task.js';

// What the compiler reads from the type of a task module.

/** The task module's type when none is given: any name, unknown input and result. */
export type UntypedTasks = Record<string, (input: unknown, context: TaskContext) => unknown>;

/** Functions on the owner's thread that tasks may call. Each takes one input, and may be async. */
export type Callbacks = Readonly<Record<string, (input: never) => unknown>>;

/** The callbacks' type when none is given: any name, unknown input and result. */
export type UntypedCallbacks = Record<string, (input: unknown) => unknown>;

type ContextOf<Task> = Task extends (input: never, context: infer Context) => unknown ? NonNullable<Context> : never;

/** Judged by its keys, since the context's type may name the task module, which is still being read. */
type IsTask<Task> = Task extends (input: never, context: never) => unknown
  ? unknown extends Parameters<Task>[1]
    ? true
    : keyof ContextOf<Task> extends keyof TaskContext
      ? true
      : false
  : false;

type IsGenerator<Task> =
  unknown extends TaskResult<Task>
    ? false
    : [TaskResult<Task>] extends [never]
      ? false
      : TaskResult<Task> extends Generator<unknown, unknown, never> | AsyncGenerator<unknown, unknown, never>
        ? true
        : false;

export type TaskName<Tasks> = {
  [Name in keyof Tasks]-?: IsTask<Tasks[Name]> extends true ? Name : never;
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

/** What a task gives to `context.progress`. */
export type TaskProgress<Task> = ContextOf<Task> extends { progress(value: infer Progress): void } ? Progress : unknown;

/** The names that `stream` takes. */
export type StreamTaskName<Tasks> = {
  [Name in TaskName<Tasks>]: unknown extends TaskResult<Tasks[Name]>
    ? Name
    : TaskResult<Tasks[Name]> extends (AsyncIterable<unknown> | Iterable<unknown>) & object
      ? Name
      : never;
}[TaskName<Tasks>];

/** The callbacks that a task declares and a pool with `Given` lacks, or has with another type. */
type MissingCallbacks<Task, Given> = string extends keyof Given
  ? unknown
  : ContextOf<Task> extends TaskContext<infer Needed, infer _Progress, infer _Tasks>
    ? string extends keyof Needed
      ? unknown
      : { [Name in keyof Needed as Given extends Pick<Needed, Name> ? never : Name]: Needed[Name] }
    : unknown;

type OptionsOf<Task, Options> =
  unknown extends TaskProgress<Task>
    ? Options
    : 'onProgress' extends keyof Options
      ? Omit<Options, 'onProgress'> & { onProgress?: ProgressListener<TaskProgress<Task>> | undefined }
      : Options;

type ValidArguments<Task, Options, Missing> = keyof Missing extends never
  ? undefined extends TaskInput<Task>
    ? [input?: TaskInput<Task>, options?: Options]
    : [input: TaskInput<Task>, options?: Options]
  : [input: TaskInput<Task>, optionsWithTheCallbacksThatThePoolLacks: Options & { callbacks: Missing }];

/**
 * The arguments after the name. The input may be left out where the task takes none. For an export that cannot be run
 * this way, the one argument is a sentence, which the compiler then shows in its error.
 */
export type TaskArguments<Task, Options = TaskOptions, PoolCallbacks = Callbacks> =
  false extends IsTask<Task>
    ? Task extends (...args: never) => unknown
      ? [
          aTaskTakesOneInput: 'A task takes one input, and then the context. Put these arguments in one object or array.',
        ]
      : [thisExportIsNoFunction: 'This export of the task module is not a function.']
    : [IsGenerator<Task>, 'ahead' extends keyof Options ? true : false] extends [true, false]
      ? [useStreamForAGenerator: 'This task is a generator. Run it with stream().']
      : ValidArguments<Task, OptionsOf<Task, Options>, MissingCallbacks<Task, PoolCallbacks>>;

/** The arguments of `context.call` after the name. */
export type CallArguments<Callback> = Callback extends (input: never) => unknown
  ? undefined extends TaskInput<Callback>
    ? [input?: TaskInput<Callback>]
    : [input: TaskInput<Callback>]
  : [aCallbackTakesOneInput: 'A callback is a function of one input. Put its arguments in one object or array.'];

/** One call of a task, for a batch that mixes tasks. */
export type TaskCall<Tasks> = {
  [Name in TaskName<Tasks>]: { readonly name: Name } & (undefined extends TaskInput<Tasks[Name]>
    ? { readonly input?: TaskInput<Tasks[Name]> }
    : { readonly input: TaskInput<Tasks[Name]> });
}[TaskName<Tasks>];
