import { type TaskInfo, ThreadPoolExecutor, workerThreads } from '@threadwright/core';
import { otelPlugin } from '@threadwright/otel';
import { abortPolicy, callerRunsPolicy, discardOldestPolicy, discardPolicy } from '@threadwright/policies';
import { childProcesses } from '@threadwright/process';
import { ArrayQueue, LinkedQueue, PriorityQueue, SynchronousQueue } from '@threadwright/queues';
import { countWords, render } from '../render.js';
import { renderWithProgress } from './render-with-progress.js';
import type * as tasks from './tasks.js';

export const QUEUES = {
  priority: (capacity = 100) => new PriorityQueue<TaskInfo>({ capacity }),
  array: (capacity = 100) => new ArrayQueue<TaskInfo>(capacity),
  linked: (capacity = Infinity) => new LinkedQueue<TaskInfo>(capacity),
  synchronous: () => new SynchronousQueue<TaskInfo>(),
};

export const POLICIES = {
  abort: abortPolicy,
  // Only these, so that no fault can ever run on the server's own thread.
  'caller-runs': () => callerRunsPolicy({ render, renderWithProgress, countWords }),
  discard: discardPolicy,
  'discard-oldest': discardOldestPolicy,
};

export interface PoolOptions {
  readonly threads: number | undefined;
  readonly queue: keyof typeof QUEUES;
  readonly capacity: number | undefined;
  readonly policy: keyof typeof POLICIES;
  readonly processes: boolean;
}

export type RenderPool = ThreadPoolExecutor<typeof tasks>;

/** The pool behind the requests that a client waits for. */
export function createRenderPool({ threads, queue, capacity, policy, processes }: PoolOptions): RenderPool {
  return new ThreadPoolExecutor<typeof tasks>({
    name: 'render',
    tasks: new URL('./tasks.js', import.meta.url),
    corePoolSize: threads,
    queue: QUEUES[queue](capacity),
    rejectionPolicy: POLICIES[policy](),
    threadFactory: processes ? childProcesses() : workerThreads(),
    plugins: [otelPlugin()],
  });
}
