import { ThreadCrashError, ThreadStartError } from '@threadwright/core';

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
