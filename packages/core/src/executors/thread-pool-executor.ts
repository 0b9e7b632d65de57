import type { InvokeOptions, MapOptions, SettledResult, StreamOptions } from '../api/batch.js';
import type { ExecutorOptions } from '../api/executor.js';
import type {
  Future,
  StreamTaskName,
  TaskArguments,
  TaskCall,
  TaskInput,
  TaskName,
  TaskOptions,
  TaskResult,
  TaskYield,
  UntypedTasks,
} from '../api/task.js';
import type { ThreadFactory } from '../api/thread-factory.js';
import { invokeAll, invokeAny } from '../batches/invoke.js';
import { MapResults } from '../batches/map.js';
import { StreamResults } from '../batches/stream.js';
import { RejectedExecutionError } from '../errors.js';
import { checkBoolean, checkCount, checkKeys, checkMethods, checkOptions } from '../options.js';
import { workerThreads } from '../platform/worker-threads.js';
import { EXECUTOR_OPTIONS } from '../pool/settings.js';
import { moduleUrl } from '../threads/module-url.js';
import { MOST_THREADS, ThreadCrew } from '../threads/thread-crew.js';
import { ThreadTask } from '../threads/thread-task.js';
import { BaseExecutor } from './base-executor.js';
import { futureOf, submitWhenReady } from './futures.js';

export interface ThreadPoolOptions extends ExecutorOptions {
  /** The task module: a file URL or an absolute path. */
  tasks: URL | string;
  threadFactory?: ThreadFactory | undefined;
}

export interface BroadcastOptions {
  /** Once this broadcast succeeds, new threads run it in place of the earlier one with the same key. */
  key?: string | undefined;
}

type Inputs<Input> = Iterable<Input> | AsyncIterable<Input>;
type Call = { readonly name: string; readonly input?: unknown };
type CallResult<Tasks, Call> = Call extends { readonly name: infer Name extends keyof Tasks }
  ? TaskResult<Tasks[Name]>
  : never;

function checkFactory(factory: ThreadFactory = workerThreads()): ThreadFactory {
  const { daemon = false, recycle = {} } = checkMethods('threadFactory', factory, 'a ThreadFactory', ['newThread']);
  checkBoolean('daemon', daemon);
  checkKeys(recycle, ['afterTasks', 'aboveHeapBytes']);
  for (const [limit, value] of Object.entries(recycle)) checkCount(`recycle.${limit}`, value ?? Infinity, 1);
  return factory;
}

/** Runs the functions of a task module on a pool of threads. `Tasks` is the module's type. */
export class ThreadPoolExecutor<Tasks = UntypedTasks> extends BaseExecutor {
  get hasThreads(): true {
    return true;
  }

  constructor(options: ThreadPoolOptions) {
    checkKeys(options, ['tasks', 'threadFactory', ...EXECUTOR_OPTIONS]);
    const tasksUrl = moduleUrl('tasks', options.tasks, ['file:', 'data:']);
    const factory = checkFactory(options.threadFactory);
    super(options, { sizeLimit: MOST_THREADS, makeCrew: (pool) => new ThreadCrew(pool, factory, tasksUrl) });
  }

  /** Copies the input and runs the task. Never throws: a refusal rejects the future. */
  submit<Name extends TaskName<Tasks>>(
    name: Name,
    ...args: TaskArguments<Tasks[Name]>
  ): Future<TaskResult<Tasks[Name]>>;
  submit(name: string, input?: unknown, options?: TaskOptions): Future<unknown> {
    const task = new ThreadTask(this.pool, name, input);
    const future = futureOf(task);
    this.pool.admission.submit(task, options);
    return future;
  }

  /** Like `submit`, with no future. Throws a refusal. A failure goes to `onUncaughtError`. */
  execute<Name extends TaskName<Tasks>>(name: Name, ...args: TaskArguments<Tasks[Name]>): void;
  execute(name: string, input?: unknown, options?: TaskOptions): void {
    this.pool.admission.submit(new ThreadTask(this.pool, name, input), options);
  }

  /** Waits for room instead of being refused, first come first served, and copies the input only then. */
  submitWhenReady<Name extends TaskName<Tasks>>(
    name: Name,
    ...args: TaskArguments<Tasks[Name]>
  ): Promise<{ future: Future<TaskResult<Tasks[Name]>> }>;
  submitWhenReady(name: string, input?: unknown, options?: TaskOptions): Promise<{ future: Future<unknown> }> {
    return submitWhenReady(new ThreadTask(this.pool, name, input), options);
  }

  /** Runs one task on each input, or a list of calls, and resolves to all of the outcomes in order. */
  invokeAll<Name extends TaskName<Tasks>>(
    name: Name,
    inputs: Iterable<TaskInput<Tasks[Name]>>,
    options?: InvokeOptions<TaskInput<Tasks[Name]>>,
  ): Promise<PromiseSettledResult<TaskResult<Tasks[Name]>>[]>;
  invokeAll<const Calls extends readonly TaskCall<Tasks>[]>(
    calls: Calls,
    options?: InvokeOptions<Calls[number]>,
  ): Promise<{ -readonly [Index in keyof Calls]: PromiseSettledResult<CallResult<Tasks, Calls[Index]>> }>;
  invokeAll(...args: unknown[]): Promise<unknown> {
    return this.invoke(invokeAll, args);
  }

  /** Like `invokeAll`, but resolves to the first success, and signals the other tasks to stop. */
  invokeAny<Name extends TaskName<Tasks>>(
    name: Name,
    inputs: Iterable<TaskInput<Tasks[Name]>>,
    options?: InvokeOptions<TaskInput<Tasks[Name]>>,
  ): Promise<TaskResult<Tasks[Name]>>;
  invokeAny<const Calls extends readonly TaskCall<Tasks>[]>(
    calls: Calls,
    options?: InvokeOptions<Calls[number]>,
  ): Promise<CallResult<Tasks, Calls[number]>>;
  invokeAny(...args: unknown[]): Promise<unknown> {
    return this.invoke(invokeAny, args);
  }

  /** Runs the task on each input, lazily, and yields the results. Leaving the loop cancels the rest. */
  map<Name extends TaskName<Tasks>, Input extends TaskInput<Tasks[Name]>>(
    name: Name,
    inputs: Inputs<Input>,
    options: MapOptions<Input> & { settled: true },
  ): AsyncIterableIterator<SettledResult<Input, TaskResult<Tasks[Name]>>>;
  map<Name extends TaskName<Tasks>>(
    name: Name,
    inputs: Inputs<TaskInput<Tasks[Name]>>,
    options?: MapOptions<TaskInput<Tasks[Name]>> & { settled?: false | undefined },
  ): AsyncIterableIterator<TaskResult<Tasks[Name]>>;
  map(name: string, inputs: Inputs<never>, options?: MapOptions<never>): AsyncIterableIterator<unknown> {
    return new MapResults(this.pool, (input) => new ThreadTask(this.pool, name, input), inputs, options);
  }

  /** Runs a generator task, from the first `next()` on, and yields its values. */
  stream<Name extends StreamTaskName<Tasks>>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], StreamOptions>
  ): AsyncIterableIterator<TaskYield<Tasks[Name]>>;
  stream(name: string, input?: unknown, options?: StreamOptions): AsyncIterableIterator<unknown> {
    return new StreamResults(this.pool.crew as ThreadCrew, name, input, options);
  }

  /** Runs the task once on every thread, present and future. Resolves to the results of the present ones. */
  broadcast<Name extends TaskName<Tasks>>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], BroadcastOptions>
  ): Promise<TaskResult<Tasks[Name]>[]>;
  broadcast(name: string, input?: unknown, options: BroadcastOptions = {}): Promise<unknown[]> {
    // Not an async method, whose own promise would be an unhandled rejection after `shutdownNow`.
    try {
      checkOptions(options, { key: ['a string', (key) => typeof key === 'string'] });
      if (this.state !== 'running') {
        const refusal = { poolName: this.name, reason: 'shutdown', stats: this.stats() } as const;
        throw new RejectedExecutionError(`Pool "${this.name}" refused broadcast "${name}": it is shut down.`, refusal);
      }
      return (this.pool.crew as ThreadCrew).chores.broadcast(name, input, options.key);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private invoke(how: typeof invokeAny, [first, second, third]: unknown[]): Promise<unknown> {
    const { pool } = this;
    if (typeof first === 'string') {
      return how(
        pool,
        (input) => new ThreadTask(pool, first, input),
        second as Iterable<unknown>,
        third as InvokeOptions<unknown>,
      );
    }
    return how(
      pool,
      (call: Call) => new ThreadTask(pool, call.name, call.input),
      first as Call[],
      second as InvokeOptions<Call>,
    );
  }
}
