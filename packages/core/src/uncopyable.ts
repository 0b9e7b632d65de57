import { defineData, isNativeError } from './platform/built-ins.js';

/** Adds whose value it was to the error of a copy that failed. What a user's getter threw stays as it is. */
export function locateUncopyable(error: unknown, part: string, name: string, of = 'task'): unknown {
  if (!(isNativeError(error) || error instanceof Error) || error.name !== 'DataCloneError') return error;
  const message = `In the ${part} of ${of} "${name}", ${error.message}`;
  const stack = error.stack?.replace(error.message, () => message);
  defineData(error, 'message', message, false);
  defineData(error, 'stack', stack, false);
  return error;
}
