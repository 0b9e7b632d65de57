import type { InvokeOptions, MapOptions, SettledResult } from '../api/batch.js';
import type { ExecutorOptions } from '../api/executor.js';
import type { Closure, Future, TaskContext, TaskOptions } from '../api/task.js';
import { invokeAll, invokeAny } from '../batches/invoke.js';
import { MapResults } from '../batches/map.js';
import { ClosureCrew } from '../closures/closure-crew.js';
import { ClosureTask } from '../closures/closure-task.js';
import { checkKeys, invalidOption } from '../options.js';
import { EXECUTOR_OPTIONS } from '../pool/settings.js';
import { BaseExecutor } from './base-executor.js';
import { futureOf, submitWhenReady } from './futures.js';

export type ClosureOptions = Omit<TaskOptions, 'transfer'>;

type Inputs<Input> = Iterable<Input> | AsyncIterable<Input>;
type Mapper<Input, Result> = (input: Input, context: TaskContext) => Result | PromiseLike<Result>;

/**
 * Runs closures on the caller's event loop, so many at a time, for work that waits on I/O. Each sees the
 * `AsyncLocalStorage` of its submission. One that finds a place free starts inside the call that submits it.
 */
export class AsyncPoolExecutor extends BaseExecutor {
  get hasThreads(): false {
    return false;
  }

  constructor(options: ExecutorOptions = {}) {
    checkKeys(options, EXECUTOR_OPTIONS);
    super(options, { sizeLimit: Infinity, makeCrew: (pool) => new ClosureCrew(pool) });
  }

  /** Never throws: a refusal rejects the future. */
  submit<Result>(closure: Closure<Result>, options?: ClosureOptions): Future<Result> {
    const task = new ClosureTask(this.pool, closure);
    const future = futureOf<Result>(task);
    this.pool.admission.submit(task, options);
    return future;
  }

  /** Like `submit`, with no future. Throws a refusal. A failure goes to `onUncaughtError`. */
  execute(closure: Closure<unknown>, options?: ClosureOptions): void {
    this.pool.admission.submit(new ClosureTask(this.pool, closure), options);
  }

  /** Waits for room instead of being refused, first come first served. */
  submitWhenReady<Result>(closure: Closure<Result>, options?: ClosureOptions): Promise<{ future: Future<Result> }> {
    return submitWhenReady(new ClosureTask(this.pool, closure), options);
  }

  /** Resolves to all of the outcomes in order. */
  invokeAll<Result>(
    closures: Iterable<Closure<Result>>,
    options?: Omit<InvokeOptions<unknown>, 'transfer'>,
  ): Promise<PromiseSettledResult<Result>[]> {
    return invokeAll(this.pool, (closure) => new ClosureTask(this.pool, closure), closures, options) as Promise<
      PromiseSettledResult<Result>[]
    >;
  }

  /** Resolves to the first success, and signals the other closures to stop. */
  invokeAny<Result>(
    closures: Iterable<Closure<Result>>,
    options?: Omit<InvokeOptions<unknown>, 'transfer'>,
  ): Promise<Result> {
    return invokeAny(this.pool, (closure) => new ClosureTask(this.pool, closure), closures, options) as Promise<Result>;
  }

  /** Calls `mapper` on each input, lazily, and yields the results. Leaving the loop cancels the rest. */
  map<Input, Result>(
    mapper: Mapper<Input, Result>,
    inputs: Inputs<Input>,
    options: Omit<MapOptions<Input>, 'transfer'> & { settled: true },
  ): AsyncIterableIterator<SettledResult<Input, Result>>;
  map<Input, Result>(
    mapper: Mapper<Input, Result>,
    inputs: Inputs<Input>,
    options?: Omit<MapOptions<Input>, 'transfer'> & { settled?: false | undefined },
  ): AsyncIterableIterator<Result>;
  map<Input>(
    mapper: Mapper<Input, unknown>,
    inputs: Inputs<Input>,
    options?: MapOptions<Input>,
  ): AsyncIterableIterator<unknown> {
    if (typeof mapper !== 'function') throw invalidOption('mapper', mapper, 'a function');
    return new MapResults(
      this.pool,
      (input) => new ClosureTask(this.pool, (context: TaskContext) => mapper(input, context), mapper),
      inputs,
      options,
    );
  }
}
