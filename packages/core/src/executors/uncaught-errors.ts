import type { ErrorOrigin, ExecutorOptions } from '../api/executor.js';
import { isThenable } from '../context.js';
import { markProcessFailed } from '../platform/host.js';

type Handler = (error: unknown, origin: ErrorOrigin) => void;

/** A script whose work has failed for good must not exit with 0. */
function print(error: unknown, { poolName, taskName, threadName, hook, willRetry }: ErrorOrigin): void {
  if (!willRetry) markProcessFailed();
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
