import type { ProgressListener, TaskOptions } from './task.js';

/** Options for a call that submits many tasks. Each task gets the same options. */
export interface BatchOptions<Input, Progress = unknown> extends Omit<TaskOptions, 'transfer' | 'onProgress'> {
  /** Gets the progress of every task. */
  onProgress?: ProgressListener<Progress> | undefined;
  /** Names the parts of each input to move instead of copying. */
  transfer?: ((input: Input) => TaskOptions['transfer']) | undefined;
}

export interface InvokeOptions<Input, Progress = unknown> extends BatchOptions<Input, Progress> {
  /** As in the JDK, the time allowed for the whole call. Tasks that are not done by then are interrupted. */
  timeoutMs?: number | undefined;
}

export interface MapOptions<Input, Progress = unknown> extends BatchOptions<Input, Progress> {
  /** How many inputs may be taken ahead of the consumer. Default 1,024. */
  ahead?: number | undefined;
  /** False yields results as they finish. Default true. */
  ordered?: boolean | undefined;
  /** True yields each input with its outcome, instead of throwing at the first failure. */
  settled?: boolean | undefined;
}

export type SettledResult<Input, Result> = PromiseSettledResult<Result> & { readonly input: Input };

export interface StreamOptions extends TaskOptions {
  /** How many values the task may yield ahead of the consumer. Default 1,024. */
  ahead?: number | undefined;
  /** False lets a full pool refuse the task, as it does for `submit`. Default true. */
  waitForRoom?: boolean | undefined;
}
