import type { InvokeOptions, MapOptions, SettledResult } from '../api/batch.js';
import type { ExecutorOptions } from '../api/executor.js';
import type { Closure, Future, TaskContext, TaskOptions } from '../api/task.js';
import { ClosureTask } from '../backends/inline/closure-task.js';
import { InlineBackend } from '../backends/inline/inline-backend.js';
import { invokeAll, invokeAny } from '../batches/invoke.js';
import { MapResults } from '../batches/map.js';
import { ResultIterator } from '../batches/results.js';
import { checkOption, checkOptions, optionRules } from '../options.js';
import { futureOf } from '../pool/future.js';
import { executorRules } from '../pool/settings.js';
import { BaseExecutor } from './base-executor.js';
import { submitWhenReady } from './submit-when-ready.js';

export type ClosureOptions = Omit<TaskOptions, 'transfer' | 'threadKey'>;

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
    checkOptions(options, executorRules(Infinity));
    super(options, { sizeLimit: Infinity, makeBackend: (events) => new InlineBackend(events) });
  }

  /** Never throws: a refusal rejects the future. */
  submit<Result>(closure: Closure<Result>, options?: ClosureOptions): Future<Result> {
    const task = new ClosureTask(this.pool.nextTaskId(), closure);
    const future = futureOf<Result>(task, this.pool);
    this.pool.admission.submit(task, options, false);
    return future;
  }

  /** Like `submit`, with no future. Throws a refusal. A failure goes to `onUncaughtError`. */
  execute(closure: Closure<unknown>, options?: ClosureOptions): void {
    this.pool.admission.submit(new ClosureTask(this.pool.nextTaskId(), closure), options, false);
  }

  /** Waits for room instead of being refused, first come first served. */
  submitWhenReady<Result>(closure: Closure<Result>, options?: ClosureOptions): Promise<{ future: Future<Result> }> {
    return submitWhenReady(this.pool, new ClosureTask(this.pool.nextTaskId(), closure), options);
  }

  /** Resolves to all of the outcomes in order. */
  invokeAll<Result>(
    closures: Iterable<Closure<Result>>,
    options?: Omit<InvokeOptions<unknown>, 'transfer' | 'threadKey'>,
  ): Promise<PromiseSettledResult<Result>[]> {
    return invokeAll(
      this.pool,
      (closure) => new ClosureTask(this.pool.nextTaskId(), closure),
      closures,
      options,
    ) as Promise<PromiseSettledResult<Result>[]>;
  }

  /** Resolves to the first success, and signals the other closures to stop. */
  invokeAny<Result>(
    closures: Iterable<Closure<Result>>,
    options?: Omit<InvokeOptions<unknown>, 'transfer' | 'threadKey'>,
  ): Promise<Result> {
    return invokeAny(
      this.pool,
      (closure) => new ClosureTask(this.pool.nextTaskId(), closure),
      closures,
      options,
    ) as Promise<Result>;
  }

  /** Calls `mapper` on each input, lazily, and yields the results. Leaving the loop cancels the rest. */
  map<Input, Result>(
    mapper: Mapper<Input, Result>,
    inputs: Inputs<Input>,
    options: Omit<MapOptions<Input>, 'transfer' | 'threadKey'> & { settled: true },
  ): AsyncIterableIterator<SettledResult<Input, Result>>;
  map<Input, Result>(
    mapper: Mapper<Input, Result>,
    inputs: Inputs<Input>,
    options?: Omit<MapOptions<Input>, 'transfer' | 'threadKey'> & { settled?: false | undefined },
  ): AsyncIterableIterator<Result>;
  map<Input>(
    mapper: Mapper<Input, unknown>,
    inputs: Inputs<Input>,
    options?: MapOptions<Input>,
  ): AsyncIterableIterator<unknown> {
    checkOption('mapper', mapper, optionRules.function);
    return new ResultIterator(
      new MapResults(
        this.pool,
        (input) => new ClosureTask(this.pool.nextTaskId(), (context: TaskContext) => mapper(input, context), mapper),
        inputs,
        options,
      ),
    );
  }
}
