import { availableParallelism } from 'node:os';
import { SynchronousQueue } from '@threadwright/queues';
import type { UntypedTasks } from '../api/task.js';
import { checkCount } from '../options.js';
import { MOST_THREADS } from '../threads/thread-crew.js';
import { ThreadPoolExecutor, type ThreadPoolOptions } from './thread-pool-executor.js';

type Unsized = Omit<ThreadPoolOptions, 'corePoolSize' | 'maximumPoolSize'>;

const CACHED_THREADS_PER_CPU = 4;

/** `size` threads over the default, bounded queue. */
export function newFixedThreadPool<Tasks = UntypedTasks>(size: number, options: Unsized): ThreadPoolExecutor<Tasks> {
  checkCount('size', size, 1, MOST_THREADS);
  return new ThreadPoolExecutor({ ...options, corePoolSize: size, maximumPoolSize: size });
}

/** One thread, so tasks run one after another in the order submitted. */
export function newSingleThreadExecutor<Tasks = UntypedTasks>(options: Unsized): ThreadPoolExecutor<Tasks> {
  return newFixedThreadPool(1, options);
}

/**
 * Starts a thread whenever none is idle, and lets each go after a minute. It queues nothing, so it refuses tasks beyond
 * `maximumPoolSize`, which is four threads for each CPU unless given.
 */
export function newCachedThreadPool<Tasks = UntypedTasks>(
  options: Omit<ThreadPoolOptions, 'corePoolSize' | 'queue'>,
): ThreadPoolExecutor<Tasks> {
  const maximumPoolSize =
    options?.maximumPoolSize ?? Math.min(MOST_THREADS, CACHED_THREADS_PER_CPU * availableParallelism());
  return new ThreadPoolExecutor({ ...options, corePoolSize: 0, maximumPoolSize, queue: new SynchronousQueue() });
}
