import type { ErrorOrigin, ExecutorOptions } from '../api/executor.js';
import { isThenable } from '../context.js';
import { invalidOption } from '../options.js';

type Handler = (error: unknown, origin: ErrorOrigin) => void;

function print(error: unknown, { poolName, taskName, threadName, hook }: ErrorOrigin): void {
  const where = [
    hook && `in ${hook}`,
    taskName !== undefined && `${hook ? 'for' : 'in'} task "${taskName}"`,
    threadName && `on thread ${threadName}`,
    `of pool "${poolName}"`,
  ];
  console.error('Uncaught error %s:\n%O', where.filter(Boolean).join(' '), error);
}

/** A handler that never throws. If the user's own fails, both errors are printed. */
export function uncaughtErrorHandler(handler: ExecutorOptions['onUncaughtError']): Handler {
  if (handler === undefined) return print;
  if (typeof handler !== 'function') throw invalidOption('onUncaughtError', handler, 'a function');
  return (error, origin) => {
    const failed = (handlerError: unknown): void => {
      print(error, origin);
      print(handlerError, { poolName: origin.poolName, hook: 'onUncaughtError' });
    };
    try {
      const result: unknown = handler(error, origin);
      if (isThenable(result)) result.then(undefined, failed);
    } catch (handlerError) {
      failed(handlerError);
    }
  };
}
