import type {
  AsyncPoolExecutor,
  Executor,
  TaskArguments,
  TaskName,
  TaskResult,
  ThreadPoolExecutor,
} from '@threadwright/core';
import type { InClosure, OrDelayed, TaskNameGiving } from './async-arguments.js';
import { AsyncCompletionStage } from './async-completion-stage.js';
import { commonPool, DelayedExecutor } from './delayed-executor.js';
import { advance, settle } from './graph/completion.js';
import { pin } from './graph/demand.js';
import { STAGE } from './graph/stage.js';
import { checkFuture, type Quorum, resolve, toStage } from './graph/waiting.js';
import { type Recipe, SUPPLY, SUPPLY_NOTHING } from './recipes.js';
import { completeFrom, gather, perform } from './wiring.js';
import { elsewhere } from './work.js';

type Futures = readonly PromiseLike<unknown>[];
type Values<Inputs extends Futures> = { -readonly [At in keyof Inputs]: Awaited<Inputs[At]> };

/** Java's `CompletableFuture`: a result that can be awaited, completed by hand, cancelled, and built on in stages. */
export class CompletableFuture<T> extends AsyncCompletionStage<T> {
  static completedFuture(): CompletableFuture<void>;
  static completedFuture<T>(value: T): CompletableFuture<T>;
  static completedFuture(value?: unknown): unknown {
    const future = new CompletableFuture();
    settle(future[STAGE], undefined, value);
    return future;
  }

  static failedFuture<T = never>(error: unknown): CompletableFuture<T> {
    const future = new CompletableFuture<T>();
    future.completeExceptionally(error);
    return future;
  }

  /** Follows a promise. If that is a pool's future, cancelling the last one made from it stops the task. */
  static from<T>(source: PromiseLike<T>): CompletableFuture<T> {
    if (source instanceof CompletableFuture) return source;
    checkFuture(source);
    const future = new CompletableFuture<T>();
    resolve(future[STAGE], source);
    advance(future[STAGE]);
    return future;
  }

  /** Submits a task. The arguments after the pool are those of its `submit`. */
  static supplyAsync<Tasks, Name extends TaskName<Tasks>>(
    pool: OrDelayed<ThreadPoolExecutor<Tasks>>,
    name: Name,
    ...input: TaskArguments<Tasks[Name]>
  ): CompletableFuture<TaskResult<Tasks[Name]>>;
  static supplyAsync<T>(...closure: InClosure<[], T>): CompletableFuture<Awaited<T>>;
  static supplyAsync<T>(fn: () => T): CompletableFuture<Awaited<T>>;
  static supplyAsync(...job: unknown[]): unknown {
    return start(job, SUPPLY);
  }

  /** As `supplyAsync`, without the result. */
  static runAsync<Tasks, Name extends TaskName<Tasks>>(
    pool: OrDelayed<ThreadPoolExecutor<Tasks>>,
    name: Name,
    ...input: TaskArguments<Tasks[Name]>
  ): CompletableFuture<void>;
  static runAsync(...closure: InClosure<[], unknown>): CompletableFuture<void>;
  static runAsync(fn: () => unknown): CompletableFuture<void>;
  static runAsync(...job: unknown[]): unknown {
    return start(job, SUPPLY_NOTHING);
  }

  /** Waits for every input, even after a failure. Gives their values, or the error of the first in the list to have one. */
  static allOf<const Inputs extends Futures>(...futures: Inputs): CompletableFuture<Values<Inputs>>;
  static allOf<const Inputs extends Futures>(futures: Inputs): CompletableFuture<Values<Inputs>>;
  static allOf(...futures: unknown[]): unknown {
    return combine(futures, 'all');
  }

  /** Takes on the outcome of the first input to complete. The others run on. With no input, it never completes. */
  static anyOf<Inputs extends Futures>(...futures: Inputs): CompletableFuture<Awaited<Inputs[number]>>;
  static anyOf<Inputs extends Futures>(futures: Inputs): CompletableFuture<Awaited<Inputs[number]>>;
  static anyOf(...futures: unknown[]): unknown {
    return combine(futures, 'any');
  }

  /** Stands in for the pool in any `...Async` method, and submits the task `delayMs` after the stage is due. */
  static delayedExecutor(delayMs: number): DelayedExecutor<AsyncPoolExecutor>;
  static delayedExecutor<Pool extends Executor>(delayMs: number, pool: Pool): DelayedExecutor<Pool>;
  static delayedExecutor(delayMs: number, pool?: Executor): unknown {
    return new DelayedExecutor(delayMs, pool ?? commonPool());
  }

  /** Completes this future with the outcome of a task, unless something else does first. Takes what `supplyAsync` does. */
  completeAsync<Tasks, Name extends TaskNameGiving<Tasks, T>>(
    pool: OrDelayed<ThreadPoolExecutor<Tasks>>,
    name: Name,
    ...input: TaskArguments<Tasks[Name]>
  ): this;
  completeAsync(...closure: InClosure<[], T | PromiseLike<T>>): this;
  completeAsync(fn: () => T | PromiseLike<T>): this;
  completeAsync(...job: unknown[]): this {
    if (!this.isDone()) completeFrom(this[STAGE], start(job, SUPPLY)[STAGE]);
    return this;
  }

  /** A future with the same outcome, to hand out. Nothing that is done to the copy reaches this one, or its tasks. */
  copy(): CompletableFuture<T> {
    const copy = new CompletableFuture<T>();
    gather(copy[STAGE], [this[STAGE]], 'any');
    pin(this[STAGE]);
    return copy;
  }

  /** @internal */
  protected newIncompleteFuture<U>(): CompletableFuture<U> {
    return new CompletableFuture<U>();
  }
}

function start([executor, job, ...rest]: unknown[], recipe: Recipe): CompletableFuture<unknown> {
  const isNamed = typeof job === 'string';
  const work = elsewhere([executor, job, rest[isNamed ? 1 : 0]]);
  const future = new CompletableFuture();
  perform(future[STAGE], { failure: undefined, value: isNamed ? rest[0] : undefined }, recipe, work);
  return future;
}

function combine(args: unknown[], quorum: Quorum): CompletableFuture<unknown> {
  const inputs = (args.length === 1 && Array.isArray(args[0]) ? args[0] : args) as Futures;
  for (const input of inputs) checkFuture(input);
  const future = new CompletableFuture();
  gather(future[STAGE], inputs.map(toStage), quorum);
  return future;
}
