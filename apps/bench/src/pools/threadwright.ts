import type { ThreadPoolExecutor } from '@threadwright/core';
import { THREADWRIGHT } from '../harness/row.js';
import type * as tasks from '../tasks/tasks.js';
import { type Pool, type Setup, tasksUrl } from './pool.js';

export type Executor = ThreadPoolExecutor<typeof tasks>;
export type ExecutorOptions = Partial<ConstructorParameters<typeof ThreadPoolExecutor<typeof tasks>>[0]>;

export interface ThreadwrightPool extends Pool {
  readonly executor: Executor;
}

/** Threadwright with default options, but for the feature that a row is about. */
export function threadwright(feature?: () => Promise<ExecutorOptions>): Setup<ThreadwrightPool> {
  return {
    library: THREADWRIGHT,
    async open(threads, module = tasksUrl) {
      const { ThreadPoolExecutor } = await import('@threadwright/core');
      const executor: Executor = new ThreadPoolExecutor({
        tasks: module,
        corePoolSize: threads,
        ...(await feature?.()),
      });
      // Rows choose their task at run time, so inputs are checked by their results and not by the compiler.
      return {
        executor,
        task: (name) => (input) => executor.submit(name, input as never),
        withSignal: (name, input, signal) => executor.submit(name, input as never, { signal }),
        withTimeout: (name, input, timeoutMs) => executor.submit(name, input as never, { timeoutMs }),
        withTransfer: (name, input, transfer) => executor.submit(name, input as never, { transfer }),
        close: () => executor.close(),
      };
    },
  };
}
