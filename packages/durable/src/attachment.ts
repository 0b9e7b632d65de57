import type { TaskContext } from '@threadwright/core';

export const PLUGIN_NAME = 'backlog';

/** What a task that came from the backlog can read about itself. */
export interface BacklogTask {
  /** The same on every attempt, so it can serve as an idempotency key. */
  readonly id: string;
  /** 1 on the first start. */
  readonly attempt: number;
  /** For the store's thread hooks. */
  readonly receipt: unknown;
}

/** The running task's id and attempt, or undefined if it was submitted straight to the pool. */
export function backlogTask(context: TaskContext): BacklogTask | undefined {
  return context.attachments[PLUGIN_NAME] as BacklogTask | undefined;
}
