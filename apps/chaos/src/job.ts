export type Behaviour =
  | 'return'
  | 'resolve'
  | 'throw'
  | 'call'
  | 'call-sync'
  | 'progress'
  /** Gets its answer from a subtask. */
  | 'fork'
  /** Loops until it is interrupted. */
  | 'listen'
  | Fatal;

/** These cost the task its thread. */
export type Fatal = 'hang' | 'exit' | 'throw-stray' | 'reject-stray';

export interface Job {
  readonly id: number;
  readonly behaviour: Behaviour;
  readonly payload: Uint32Array<ArrayBuffer> | undefined;
}

/** What a task returns, or puts on the error that it throws. */
export interface Answer extends Pick<Job, 'id' | 'payload'> {
  readonly slot: number;
}

/** How many values a `'progress'` task reports. They count up from its id. */
export const PROGRESS_STEPS = 3;

export const callbacks = {
  echo: (answer: Answer) => answer,
  echoLater: async (answer: Answer) => answer,
};
