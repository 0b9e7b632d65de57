import type {
  AsyncPoolExecutor,
  BatchOptions,
  ClosureOptions,
  TaskContext,
  TaskInput,
  TaskName,
  ThreadPoolExecutor,
} from '@threadwright/core';

/** The tasks of a module that accept `Input`, or take no input at all. */
export type TaskNameFor<Tasks, Input> = {
  [Name in TaskName<Tasks>]: [Input] extends [TaskInput<Tasks[Name]>]
    ? Name
    : Tasks[Name] extends () => unknown
      ? [TaskInput<Tasks[Name]>] extends [undefined]
        ? Name
        : never
      : never;
}[TaskName<Tasks>];

/** The arguments that run a stage as a named task on a thread. */
export type OnThread<Tasks, Name, Input> = [pool: ThreadPoolExecutor<Tasks>, name: Name, options?: BatchOptions<Input>];

/** The arguments that run a stage as a closure on a pool, which adds its context to the closure's own. */
export type InClosure<Args extends unknown[], Result> = [
  pool: AsyncPoolExecutor,
  fn: (...args: [...Args, context: TaskContext]) => Result,
  options?: ClosureOptions,
];
