import type {
  AsyncPoolExecutor,
  Executor,
  MapOptions,
  SettledResult,
  TaskContext,
  TaskInput,
  TaskName,
  TaskResult,
  ThreadPoolExecutor,
} from '@threadwright/core';
import { defer, ignoreElements, merge, Observable, type OperatorFunction, tap } from 'rxjs';
import { BufferOverflowError } from './buffer-overflow-error.js';
import { checkPool } from './checks.js';
import { deliverAll } from './delivery.js';
import { Inlet } from './inlet.js';
import { type MapOnPoolOptions, toSettings } from './map-options.js';

interface Mapper extends Executor {
  map(job: unknown, inputs: AsyncIterable<unknown>, options: MapOptions<unknown>): AsyncIterable<unknown>;
}

type Emitted<Input, Result, Settled> = Settled extends true ? SettledResult<Input, Result> : Result;

/**
 * Runs a task for each value of the source and emits the results, in the source's order unless `ordered` is false. It
 * waits for room in the pool instead of being refused. The first failure, or unsubscribing, cancels the rest.
 */
export function mapOnPool<Tasks, Name extends TaskName<Tasks>, Settled extends boolean = false>(
  pool: ThreadPoolExecutor<Tasks>,
  name: Name,
  options?: MapOnPoolOptions<TaskInput<Tasks[Name]>> & { settled?: Settled },
): OperatorFunction<TaskInput<Tasks[Name]>, Emitted<TaskInput<Tasks[Name]>, TaskResult<Tasks[Name]>, NoInfer<Settled>>>;
export function mapOnPool<Input, Result, Settled extends boolean = false>(
  pool: AsyncPoolExecutor,
  fn: (input: Input, context: TaskContext) => Result | PromiseLike<Result>,
  options?: MapOnPoolOptions<Input> & { settled?: Settled },
): OperatorFunction<Input, Emitted<Input, Result, NoInfer<Settled>>>;
export function mapOnPool(
  pool: Executor,
  job: unknown,
  options?: MapOnPoolOptions<unknown>,
): OperatorFunction<unknown, unknown> {
  checkPool(pool, 'map');
  const { bufferSize, overflow, onDrop, mapOptions } = toSettings(options);

  return (source) =>
    defer(() => {
      const inlet = new Inlet<unknown>(mapOptions.ahead, bufferSize);
      const accept = (value: unknown): void => {
        if (!inlet.isFull) inlet.push(value);
        else if (overflow === 'error') throw new BufferOverflowError(pool.name, bufferSize);
        else if (overflow === 'drop-newest') onDrop?.(value);
        else {
          inlet.push(value);
          const oldest = inlet.dropOldest();
          onDrop?.(oldest);
        }
      };
      const results = new Observable((subscriber) =>
        deliverAll(pool, subscriber, (pool as Mapper).map(job, inlet, mapOptions)),
      );
      return merge(
        results.pipe(tap(() => inlet.freePlace())),
        source.pipe(tap({ next: accept, complete: () => inlet.end() }), ignoreElements()),
      );
    });
}
