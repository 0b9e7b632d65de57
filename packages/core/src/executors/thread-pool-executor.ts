import type { InvokeOptions, MapOptions, SettledResult, StreamOptions } from '../api/batch.js';
import type { ExecutorOptions } from '../api/executor.js';
import type { Future, TaskOptions } from '../api/task.js';
import type {
  Callbacks,
  TaskArguments,
  TaskCall,
  TaskInput,
  TaskName,
  TaskProgress,
  TaskResult,
  TaskYield,
  UntypedTasks,
} from '../api/task-types.js';
import type { ThreadFactory } from '../api/thread-factory.js';
import { checkBehavior } from '../backends/threads/behavior.js';
import { ThreadBackend } from '../backends/threads/thread-backend.js';
import { invokeAll, invokeAny } from '../batches/invoke.js';
import { MapResults } from '../batches/map.js';
import { ResultIterator } from '../batches/results.js';
import { StreamResults } from '../batches/stream.js';
import { RejectedExecutionError } from '../errors.js';
import { checkOptions, optionRules } from '../options.js';
import { moduleUrl } from '../platform/module-url.js';
import { workerThreads } from '../platform/worker-threads.js';
import { futureOf } from '../pool/future.js';
import type { Pool } from '../pool/pool.js';
import { executorRules } from '../pool/settings.js';
import { CALLBACKS } from '../pool/task-rules.js';
import { MOST_TASKS_PER_THREAD, MOST_THREADS } from '../transport/protocol.js';
import type { ThreadTask } from '../transport/thread-task.js';
import { BaseExecutor } from './base-executor.js';
import { submitWhenReady } from './submit-when-ready.js';

export interface ThreadPoolOptions<PoolCallbacks = Callbacks> extends ExecutorOptions {
  /** The task module: a file URL or an absolute path. */
  tasks: URL | string;
  threadFactory?: ThreadFactory | undefined;
  /** Functions on this thread that every task may call, with `context.call` and `context.callSync`. */
  callbacks?: NoInfer<unknown extends PoolCallbacks ? Callbacks : PoolCallbacks> | undefined;
  /** A thread takes another task while those that it has are awaiting, up to this many. Default 1. */
  tasksPerThread?: number | undefined;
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

/** Runs the functions of a task module on a pool of threads. `Tasks` is the module's type. */
export class ThreadPoolExecutor<Tasks = UntypedTasks, PoolCallbacks = Callbacks> extends BaseExecutor {
  /** @internal */
  declare protected readonly pool: Pool<ThreadBackend>;

  get hasThreads(): true {
    return true;
  }

  constructor(options: ThreadPoolOptions<PoolCallbacks>) {
    checkOptions(options, {
      tasks: optionRules.anything,
      threadFactory: optionRules.withMethods('a ThreadFactory', 'newThread'),
      callbacks: CALLBACKS,
      tasksPerThread: optionRules.count(1, MOST_TASKS_PER_THREAD),
      ...executorRules(MOST_THREADS),
    });
    const { threadFactory: factory = workerThreads(), tasksPerThread = 1 } = options;
    const tasksUrl = moduleUrl('tasks', options.tasks, ['file:', 'data:']);
    const callbacks = options.callbacks as Callbacks | undefined;
    checkBehavior(factory);
    super(options, {
      sizeLimit: MOST_THREADS,
      makeBackend: (events, creationStack) =>
        new ThreadBackend(events, { factory, tasksUrl, callbacks, tasksPerThread, creationStack }),
    });
  }

  /** Copies the input and runs the task. Never throws: a refusal rejects the future. */
  submit<Name extends keyof Tasks & string>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], TaskOptions, PoolCallbacks>
  ): Future<TaskResult<Tasks[Name]>>;
  submit(name: string, input?: unknown, options?: object): Future<unknown> {
    const task = this.pool.backend.newTask(name, input);
    const future = futureOf(task, this.pool);
    this.pool.admission.submit(task, options, false);
    return future;
  }

  /** Like `submit`, with no future. Throws a refusal. A failure goes to `onUncaughtError`. */
  execute<Name extends keyof Tasks & string>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], TaskOptions, PoolCallbacks>
  ): void;
  execute(name: string, input?: unknown, options?: object): void {
    this.pool.admission.submit(this.pool.backend.newTask(name, input), options, false);
  }

  /** Waits for room instead of being refused, first come first served, and copies the input only then. */
  submitWhenReady<Name extends keyof Tasks & string>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], TaskOptions, PoolCallbacks>
  ): Promise<{ future: Future<TaskResult<Tasks[Name]>> }>;
  submitWhenReady(name: string, input?: unknown, options?: object): Promise<{ future: Future<unknown> }> {
    return submitWhenReady(this.pool, this.pool.backend.newTask(name, input), options);
  }

  /** Runs one task on each input, or a list of calls, and resolves to all of the outcomes in order. */
  invokeAll<Name extends TaskName<Tasks>>(
    name: Name,
    inputs: Iterable<TaskInput<Tasks[Name]>>,
    options?: InvokeOptions<TaskInput<Tasks[Name]>, TaskProgress<Tasks[Name]>>,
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
    options?: InvokeOptions<TaskInput<Tasks[Name]>, TaskProgress<Tasks[Name]>>,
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
    options: MapOptions<Input, TaskProgress<Tasks[Name]>> & { settled: true },
  ): AsyncIterableIterator<SettledResult<Input, TaskResult<Tasks[Name]>>>;
  map<Name extends TaskName<Tasks>>(
    name: Name,
    inputs: Inputs<TaskInput<Tasks[Name]>>,
    options?: MapOptions<TaskInput<Tasks[Name]>, TaskProgress<Tasks[Name]>> & { settled?: false | undefined },
  ): AsyncIterableIterator<TaskResult<Tasks[Name]>>;
  map(name: string, inputs: Inputs<never>, options?: MapOptions<never>): AsyncIterableIterator<unknown> {
    const { pool } = this;
    return new ResultIterator(new MapResults(pool, (input) => pool.backend.newTask(name, input), inputs, options));
  }

  /** Runs a generator task, from the first `next()` on, and yields its values. */
  stream<Name extends keyof Tasks & string>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], StreamOptions, PoolCallbacks>
  ): AsyncIterableIterator<TaskYield<Tasks[Name]>>;
  stream(name: string, input?: unknown, options?: object): AsyncIterableIterator<unknown> {
    const { pool } = this;
    const makeTask = (copy: unknown): ThreadTask => pool.backend.newTask(name, copy);
    return new ResultIterator(new StreamResults(pool, makeTask, pool.backend.giveCredit, input, options));
  }

  /** Runs the task once on every thread, present and future. Resolves to the results of the present ones. */
  broadcast<Name extends keyof Tasks & string>(
    name: Name,
    ...args: TaskArguments<Tasks[Name], BroadcastOptions>
  ): Promise<TaskResult<Tasks[Name]>[]>;
  broadcast(name: string, input?: unknown, options: BroadcastOptions = {}): Promise<unknown[]> {
    // Not an async method, whose own promise would be an unhandled rejection after `shutdownNow`.
    try {
      checkOptions(options, { key: optionRules.string });
      if (this.state !== 'running') {
        const refusal = { poolName: this.name, reason: 'shutdown', stats: this.stats() } as const;
        throw new RejectedExecutionError(`Pool "${this.name}" refused broadcast "${name}": it is shut down.`, refusal);
      }
      const { backend, hooks } = this.pool;
      return backend.broadcasts.start(name, input, options.key, hooks.broadcasting(name));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private invoke(how: typeof invokeAny, [first, second, third]: unknown[]): Promise<unknown> {
    const { pool } = this;
    if (typeof first === 'string') {
      return how(
        pool,
        (input) => pool.backend.newTask(first, input),
        second as Iterable<unknown>,
        third as InvokeOptions<unknown>,
      );
    }
    return how(
      pool,
      (call: Call) => pool.backend.newTask(call.name, call.input),
      first as Call[],
      second as InvokeOptions<Call>,
    );
  }
}
