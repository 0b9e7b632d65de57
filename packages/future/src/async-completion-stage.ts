import type { TaskResult } from '@threadwright/core';
import type { InClosure, OnThread, TaskNameFor } from './async-arguments.js';
import type { CompletableFuture } from './completable-future.js';
import { CompletionStage } from './completion-stage.js';
import { ACCEPT, ACCEPT_BOTH, APPLY, COMBINE, HANDLE, RECOVER, RUN, WHEN_COMPLETE } from './recipes.js';
import { elsewhere } from './work.js';

/**
 * The stages that run on an executor. A closure gets the arguments of the plain form. A named task takes one input, so
 * it gets two values as a pair, and a value or an error in the shape that `Promise.allSettled` gives. With no
 * executor, a closure runs in a later microtask.
 */
export abstract class AsyncCompletionStage<T> extends CompletionStage<T> {
  thenApplyAsync<Tasks, Name extends TaskNameFor<Tasks, T>>(
    ...task: OnThread<Tasks, Name, T>
  ): CompletableFuture<TaskResult<Tasks[Name]>>;
  thenApplyAsync<U>(...closure: InClosure<[value: T], U>): CompletableFuture<Awaited<U>>;
  thenApplyAsync<U>(fn: (value: T) => U): CompletableFuture<Awaited<U>>;
  thenApplyAsync(...job: unknown[]): unknown {
    return this.after(APPLY, elsewhere(job));
  }

  thenAcceptAsync<Tasks, Name extends TaskNameFor<Tasks, T>>(
    ...task: OnThread<Tasks, Name, T>
  ): CompletableFuture<void>;
  thenAcceptAsync(...closure: InClosure<[value: T], unknown>): CompletableFuture<void>;
  thenAcceptAsync(fn: (value: T) => unknown): CompletableFuture<void>;
  thenAcceptAsync(...job: unknown[]): unknown {
    return this.after(ACCEPT, elsewhere(job));
  }

  thenRunAsync<Tasks, Name extends TaskNameFor<Tasks, undefined>>(
    ...task: OnThread<Tasks, Name, undefined>
  ): CompletableFuture<void>;
  thenRunAsync(...closure: InClosure<[], unknown>): CompletableFuture<void>;
  thenRunAsync(fn: () => unknown): CompletableFuture<void>;
  thenRunAsync(...job: unknown[]): unknown {
    return this.after(RUN, elsewhere(job));
  }

  thenComposeAsync<Tasks, Name extends TaskNameFor<Tasks, T>>(
    ...task: OnThread<Tasks, Name, T>
  ): CompletableFuture<TaskResult<Tasks[Name]>>;
  thenComposeAsync<U>(...closure: InClosure<[value: T], PromiseLike<U>>): CompletableFuture<U>;
  thenComposeAsync<U>(fn: (value: T) => PromiseLike<U>): CompletableFuture<U>;
  thenComposeAsync(...job: unknown[]): unknown {
    return this.after(APPLY, elsewhere(job));
  }

  thenCombineAsync<Other, Tasks, Name extends TaskNameFor<Tasks, [T, Other]>>(
    other: PromiseLike<Other>,
    ...task: OnThread<Tasks, Name, [T, Other]>
  ): CompletableFuture<TaskResult<Tasks[Name]>>;
  thenCombineAsync<Other, U>(
    other: PromiseLike<Other>,
    ...closure: InClosure<[value: T, other: Other], U>
  ): CompletableFuture<Awaited<U>>;
  thenCombineAsync<Other, U>(
    other: PromiseLike<Other>,
    fn: (value: T, other: Other) => U,
  ): CompletableFuture<Awaited<U>>;
  thenCombineAsync(other: PromiseLike<unknown>, ...job: unknown[]): unknown {
    return this.afterPair('all', other, COMBINE, elsewhere(job));
  }

  thenAcceptBothAsync<Other, Tasks, Name extends TaskNameFor<Tasks, [T, Other]>>(
    other: PromiseLike<Other>,
    ...task: OnThread<Tasks, Name, [T, Other]>
  ): CompletableFuture<void>;
  thenAcceptBothAsync<Other>(
    other: PromiseLike<Other>,
    ...closure: InClosure<[value: T, other: Other], unknown>
  ): CompletableFuture<void>;
  thenAcceptBothAsync<Other>(
    other: PromiseLike<Other>,
    fn: (value: T, other: Other) => unknown,
  ): CompletableFuture<void>;
  thenAcceptBothAsync(other: PromiseLike<unknown>, ...job: unknown[]): unknown {
    return this.afterPair('all', other, ACCEPT_BOTH, elsewhere(job));
  }

  runAfterBothAsync<Tasks, Name extends TaskNameFor<Tasks, undefined>>(
    other: PromiseLike<unknown>,
    ...task: OnThread<Tasks, Name, undefined>
  ): CompletableFuture<void>;
  runAfterBothAsync(other: PromiseLike<unknown>, ...closure: InClosure<[], unknown>): CompletableFuture<void>;
  runAfterBothAsync(other: PromiseLike<unknown>, fn: () => unknown): CompletableFuture<void>;
  runAfterBothAsync(other: PromiseLike<unknown>, ...job: unknown[]): unknown {
    return this.afterPair('all', other, RUN, elsewhere(job));
  }

  applyToEitherAsync<Other, Tasks, Name extends TaskNameFor<Tasks, T | Other>>(
    other: PromiseLike<Other>,
    ...task: OnThread<Tasks, Name, T | Other>
  ): CompletableFuture<TaskResult<Tasks[Name]>>;
  applyToEitherAsync<Other, U>(
    other: PromiseLike<Other>,
    ...closure: InClosure<[value: T | Other], U>
  ): CompletableFuture<Awaited<U>>;
  applyToEitherAsync<Other, U>(other: PromiseLike<Other>, fn: (value: T | Other) => U): CompletableFuture<Awaited<U>>;
  applyToEitherAsync(other: PromiseLike<unknown>, ...job: unknown[]): unknown {
    return this.afterPair('any', other, APPLY, elsewhere(job));
  }

  acceptEitherAsync<Other, Tasks, Name extends TaskNameFor<Tasks, T | Other>>(
    other: PromiseLike<Other>,
    ...task: OnThread<Tasks, Name, T | Other>
  ): CompletableFuture<void>;
  acceptEitherAsync<Other>(
    other: PromiseLike<Other>,
    ...closure: InClosure<[value: T | Other], unknown>
  ): CompletableFuture<void>;
  acceptEitherAsync<Other>(other: PromiseLike<Other>, fn: (value: T | Other) => unknown): CompletableFuture<void>;
  acceptEitherAsync(other: PromiseLike<unknown>, ...job: unknown[]): unknown {
    return this.afterPair('any', other, ACCEPT, elsewhere(job));
  }

  runAfterEitherAsync<Tasks, Name extends TaskNameFor<Tasks, undefined>>(
    other: PromiseLike<unknown>,
    ...task: OnThread<Tasks, Name, undefined>
  ): CompletableFuture<void>;
  runAfterEitherAsync(other: PromiseLike<unknown>, ...closure: InClosure<[], unknown>): CompletableFuture<void>;
  runAfterEitherAsync(other: PromiseLike<unknown>, fn: () => unknown): CompletableFuture<void>;
  runAfterEitherAsync(other: PromiseLike<unknown>, ...job: unknown[]): unknown {
    return this.afterPair('any', other, RUN, elsewhere(job));
  }

  exceptionallyAsync<Tasks, Name extends TaskNameFor<Tasks, unknown>>(
    ...task: OnThread<Tasks, Name, unknown>
  ): CompletableFuture<T | TaskResult<Tasks[Name]>>;
  exceptionallyAsync<U>(...closure: InClosure<[error: unknown], U>): CompletableFuture<T | Awaited<U>>;
  exceptionallyAsync<U>(fn: (error: unknown) => U): CompletableFuture<T | Awaited<U>>;
  exceptionallyAsync(...job: unknown[]): unknown {
    return this.after(RECOVER, elsewhere(job));
  }

  exceptionallyComposeAsync<Tasks, Name extends TaskNameFor<Tasks, unknown>>(
    ...task: OnThread<Tasks, Name, unknown>
  ): CompletableFuture<T | TaskResult<Tasks[Name]>>;
  exceptionallyComposeAsync<U>(...closure: InClosure<[error: unknown], PromiseLike<U>>): CompletableFuture<T | U>;
  exceptionallyComposeAsync<U>(fn: (error: unknown) => PromiseLike<U>): CompletableFuture<T | U>;
  exceptionallyComposeAsync(...job: unknown[]): unknown {
    return this.after(RECOVER, elsewhere(job));
  }

  handleAsync<Tasks, Name extends TaskNameFor<Tasks, PromiseSettledResult<T>>>(
    ...task: OnThread<Tasks, Name, PromiseSettledResult<T>>
  ): CompletableFuture<TaskResult<Tasks[Name]>>;
  handleAsync<U>(...closure: InClosure<[value: T | undefined, error: unknown], U>): CompletableFuture<Awaited<U>>;
  handleAsync<U>(fn: (value: T | undefined, error: unknown) => U): CompletableFuture<Awaited<U>>;
  handleAsync(...job: unknown[]): unknown {
    return this.after(HANDLE, elsewhere(job));
  }

  whenCompleteAsync<Tasks, Name extends TaskNameFor<Tasks, PromiseSettledResult<T>>>(
    ...task: OnThread<Tasks, Name, PromiseSettledResult<T>>
  ): CompletableFuture<T>;
  whenCompleteAsync(...closure: InClosure<[value: T | undefined, error: unknown], unknown>): CompletableFuture<T>;
  whenCompleteAsync(fn: (value: T | undefined, error: unknown) => unknown): CompletableFuture<T>;
  whenCompleteAsync(...job: unknown[]): unknown {
    return this.after(WHEN_COMPLETE, elsewhere(job));
  }
}
