export type Behaviour =
  | 'return'
  | 'resolve'
  | 'throw'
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
export type Answer = Pick<Job, 'id' | 'payload'>;
