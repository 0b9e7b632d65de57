/** Adds whose value it was to the error of a copy that failed. What a user's getter threw stays as it is. */
export function locateUncopyable(error: unknown, part: 'input' | 'result', taskName: string): unknown {
  if (!(error instanceof Error) || error.name !== 'DataCloneError') return error;
  const message = `In the ${part} of task "${taskName}", ${error.message}`;
  const stack = error.stack?.replace(error.message, () => message);
  const field = { writable: true, configurable: true };
  return Object.defineProperties(error, { message: { ...field, value: message }, stack: { ...field, value: stack } });
}
