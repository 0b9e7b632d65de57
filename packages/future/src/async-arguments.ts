import type {
  AsyncPoolExecutor,
  BatchOptions,
  ClosureOptions,
  TaskContext,
  TaskInput,
  TaskName,
  TaskResult,
  ThreadPoolExecutor,
} from '@threadwright/core';
import type { DelayedExecutor } from './delayed-executor.js';

/** A pool, or what `delayedExecutor` makes of it. */
export type OrDelayed<Pool> = Pool | DelayedExecutor<Pool>;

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

/** The tasks of a module whose result is a `Result`, or is of unknown type. */
export type TaskNameGiving<Tasks, Result> = {
  [Name in TaskName<Tasks>]: unknown extends TaskResult<Tasks[Name]>
    ? Name
    : TaskResult<Tasks[Name]> extends Result
      ? Name
      : never;
}[TaskName<Tasks>];

/** The arguments that run a stage as a named task on a thread. */
export type OnThread<Tasks, Name, Input> = [
  pool: OrDelayed<ThreadPoolExecutor<Tasks>>,
  name: Name,
  options?: BatchOptions<Input>,
];

/** The arguments that run a stage as a closure on a pool, which adds its context to the closure's own. */
export type InClosure<Args extends unknown[], Result> = [
  pool: OrDelayed<AsyncPoolExecutor>,
  fn: (...args: [...Args, context: TaskContext]) => Result,
  options?: ClosureOptions,
];
