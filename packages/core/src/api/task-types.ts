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

/** The names that `submit` takes. The outer condition has the compiler list them in its errors. */
export type TaskName<Tasks> = Extract<
  {
    [Name in keyof Tasks]-?: [IsTask<Tasks[Name]>, IsGenerator<Tasks[Name]>] extends [true, false] ? Name : never;
  }[keyof Tasks],
  string
>;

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

type IsStreamable<Task> =
  unknown extends TaskResult<Task>
    ? true
    : TaskResult<Task> extends (AsyncIterable<unknown> | Iterable<unknown>) & object
      ? true
      : false;

/** The names that `stream` takes. */
export type StreamTaskName<Tasks> = {
  [Name in keyof Tasks]-?: [IsTask<Tasks[Name]>, IsStreamable<Tasks[Name]>] extends [true, true] ? Name : never;
}[keyof Tasks] &
  string;

/** The callbacks that a task's context declares. */
type CallbacksOf<Task> =
  ContextOf<Task> extends TaskContext<infer Needed, infer _Progress, infer _Tasks>
    ? string extends keyof Needed
      ? unknown
      : Needed
    : unknown;

/** Those of `Needed` that a pool with `Given` lacks, or has with another type. */
type MissingCallbacks<Needed, Given> = string extends keyof Given
  ? unknown
  : { [Name in keyof Needed as Given extends Pick<Needed, Name> ? never : Name]: Needed[Name] };

/** `Options`, with what the task's context says of `onProgress` and `callbacks`. */
type OptionsOf<Task, Options> = [unknown, unknown] extends [TaskProgress<Task>, CallbacksOf<Task>]
  ? Options
  : 'onProgress' extends keyof Options
    ? Omit<Options, 'onProgress' | 'callbacks'> & {
        onProgress?: ProgressListener<TaskProgress<Task>> | undefined;
        // Its subtasks may need others.
        callbacks?:
          | (unknown extends CallbacksOf<Task>
              ? Callbacks
              : Partial<CallbacksOf<Task>> | (Partial<CallbacksOf<Task>> & Callbacks))
          | undefined;
      }
    : Options;

/** A list of arguments that no call has, so that the compiler's error shows the sentence, however many were given. */
type Mistake<Sentence> = [] & { readonly mistake: Sentence };

type ValidArguments<Task, Options, Missing> = keyof Missing extends never
  ? undefined extends TaskInput<Task>
    ? [input?: TaskInput<Task>, options?: Options]
    : [input: TaskInput<Task>, options?: Options]
  :
      | Mistake<`The task needs the callback ${keyof Missing & string}, which the pool lacks or has with another type.`>
      | [input: TaskInput<Task>, options: Options & { callbacks: Missing }];

type IsStream<Options> = 'ahead' extends keyof Options ? true : false;

/** The arguments after the name. The input may be left out where the task takes none. */
export type TaskArguments<Task, Options = TaskOptions, PoolCallbacks = Callbacks> =
  false extends IsTask<Task>
    ? Task extends (...args: never) => unknown
      ? Mistake<'A task takes one input, and then the context. Put these arguments in one object or array.'>
      : Mistake<'This export of the task module is not a function.'>
    : [IsGenerator<Task>, IsStream<Options>] extends [true, false]
      ? Mistake<'This task is a generator. Run it with stream().'>
      : [IsStreamable<Task>, IsStream<Options>] extends [false, true]
        ? Mistake<'This task is not a generator. Run it with submit().'>
        : ValidArguments<Task, OptionsOf<Task, Options>, MissingCallbacks<CallbacksOf<Task>, PoolCallbacks>>;

/** The arguments of `context.call` after the name. */
export type CallArguments<Callback> = Callback extends (input: never) => unknown
  ? undefined extends TaskInput<Callback>
    ? [input?: TaskInput<Callback>]
    : [input: TaskInput<Callback>]
  : Mistake<'A callback takes one input. Put its arguments in one object or array.'>;

/** One call of a task, for a batch that mixes tasks. */
export type TaskCall<Tasks> = {
  [Name in TaskName<Tasks>]: { readonly name: Name } & (undefined extends TaskInput<Tasks[Name]>
    ? { readonly input?: TaskInput<Tasks[Name]> }
    : { readonly input: TaskInput<Tasks[Name]> });
}[TaskName<Tasks>];
