// Programs match on piscina's names and messages, so these are the same.
import { ThreadCrashError, ThreadStartError } from '@threadwright/core';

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

export function isThreadFailure(error: unknown): error is ThreadCrashError | ThreadStartError {
  return error instanceof ThreadCrashError || error instanceof ThreadStartError;
}

/** For a thread that died, piscina gives what killed it. Any other error stays as it is. */
export function asPiscinaError(error: unknown): unknown {
  if (!isThreadFailure(error)) return error;
  if ('cause' in error) return error.cause;
  const exitCode = error instanceof ThreadCrashError ? error.exitCode : undefined;
  return exitCode === undefined ? error : new Error(`worker exited with code: ${exitCode}`);
}
