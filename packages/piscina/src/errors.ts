// Programs match on piscina's names and messages, so these are the same.

export class AbortError extends Error {
  constructor(cause: unknown) {
    super('The task has been aborted', { cause });
  }

  override get name(): string {
    return 'AbortError';
  }
}

export const terminated = (): Error => new Error('Terminating worker thread');

export const queueIsFull = (maxQueue: number): Error =>
  new Error(maxQueue === 0 ? 'No task queue available and all Workers are busy' : 'Task queue is at limit');
