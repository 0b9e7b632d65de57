import { SynchronousQueue } from '@threadwright/queues';
import type { Callbacks, UntypedTasks } from '../api/task-types.js';
import { checkOption, optionRules } from '../options.js';
import { availableParallelism } from '../platform/host.js';
import { MOST_THREADS } from '../transport/protocol.js';
import { ThreadPoolExecutor, type ThreadPoolOptions } from './thread-pool-executor.js';

type Unsized<PoolCallbacks> = Omit<ThreadPoolOptions<PoolCallbacks>, 'corePoolSize' | 'maximumPoolSize'>;

const CACHED_THREADS_PER_CPU = 4;

/** `size` threads over the default, bounded queue. */
export function newFixedThreadPool<Tasks = UntypedTasks, PoolCallbacks = Callbacks>(
  size: number,
  options: Unsized<PoolCallbacks>,
): ThreadPoolExecutor<Tasks, PoolCallbacks> {
  checkOption('size', size, optionRules.count(1, MOST_THREADS));
  return new ThreadPoolExecutor({ ...options, corePoolSize: size, maximumPoolSize: size });
}

/** One thread, so tasks run one after another in the order submitted. */
export function newSingleThreadExecutor<Tasks = UntypedTasks, PoolCallbacks = Callbacks>(
  options: Unsized<PoolCallbacks>,
): ThreadPoolExecutor<Tasks, PoolCallbacks> {
  return newFixedThreadPool(1, options);
}

/**
 * Starts a thread whenever none is idle, and lets each go after a minute. It queues nothing, so it refuses tasks beyond
 * `maximumPoolSize`, which is four threads for each CPU unless given.
 */
export function newCachedThreadPool<Tasks = UntypedTasks, PoolCallbacks = Callbacks>(
  options: Omit<ThreadPoolOptions<PoolCallbacks>, 'corePoolSize' | 'queue'>,
): ThreadPoolExecutor<Tasks, PoolCallbacks> {
  const maximumPoolSize =
    options?.maximumPoolSize ?? Math.min(MOST_THREADS, CACHED_THREADS_PER_CPU * availableParallelism());
  return new ThreadPoolExecutor({ ...options, corePoolSize: 0, maximumPoolSize, queue: new SynchronousQueue() });
}
