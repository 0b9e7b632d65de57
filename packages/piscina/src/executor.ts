import {
  type ExecutorOptions,
  ThreadPoolExecutor,
  taskModule,
  type WorkerThreadsOptions,
  workerThreads,
} from '@threadwright/core';
import type { FilledOptions } from './options.js';

/** The limits of core's options. piscina has none, and takes `Infinity` and fractions. */
const MOST_THREADS = 2048;
const MOST_TASKS_PER_THREAD = 1024;

export interface Sizes {
  readonly corePoolSize: number;
  readonly maximumPoolSize: number;
  readonly tasksPerThread: number;
}

export function sizesOf({ minThreads, maxThreads, concurrentTasksPerWorker }: FilledOptions): Sizes {
  return {
    corePoolSize: Math.min(MOST_THREADS, Math.ceil(minThreads)),
    maximumPoolSize: Math.min(MOST_THREADS, Math.ceil(maxThreads)),
    tasksPerThread: Math.min(MOST_TASKS_PER_THREAD, Math.ceil(concurrentTasksPerWorker)),
  };
}

interface Listeners
  extends Pick<ExecutorOptions, 'onUncaughtError' | 'plugins'>,
    Pick<WorkerThreadsOptions, 'onWorker'> {
  /** Node would not make a `Worker`, as with `workerData` that it cannot clone. */
  onRefusal(error: unknown): void;
}

/** An executor that behaves as piscina's options ask. It has no thread yet. */
export function newExecutor(
  options: FilledOptions,
  { onWorker, onRefusal, ...listeners }: Listeners,
): ThreadPoolExecutor {
  const { filename, name, niceIncrement, argv, env, execArgv, resourceLimits, workerData, trackUnmanagedFds } = options;
  const tasks = taskModule('./thread.js', import.meta.url);
  tasks.search = `${new URLSearchParams({ ...(filename && { filename }), name, niceIncrement: `${niceIncrement}` })}`;
  const threads = workerThreads({
    argv: argv?.map(String) ?? [],
    env: env ?? undefined,
    execArgv: execArgv ?? undefined,
    resourceLimits,
    workerData,
    trackUnmanagedFds,
    onWorker,
  });
  const executor = new ThreadPoolExecutor({
    ...sizesOf(options),
    ...listeners,
    tasks,
    growth: 'eager',
    keepAliveMs: options.idleTimeout,
    // A piscina task has no way to hear of an interrupt, so there is nothing to wait for.
    interruptGraceMs: 0,
    maxQueuedBytes: Infinity,
    threadFactory: {
      newThread(request) {
        try {
          return threads.newThread(request);
        } catch (error) {
          onRefusal(error);
          throw error;
        }
      },
    },
  });
  executor.reconfigure({ queueCapacity: Infinity });
  return executor;
}
