import { Completable } from './completable.js';
import type { CompletableFuture } from './completable-future.js';
import { STAGE } from './graph/stage.js';
import { checkFuture, type Quorum, toStage } from './graph/waiting.js';
import { ACCEPT, ACCEPT_BOTH, APPLY, COMBINE, HANDLE, RECOVER, type Recipe, RUN, WHEN_COMPLETE } from './recipes.js';
import { wire } from './wiring.js';
import { inline, type Work } from './work.js';

/**
 * The stages that run on the caller's thread: inside the call that completes their source, or at once if it is complete.
 * Where a callback returns a promise or a future, the stage waits for it.
 */
export abstract class CompletionStage<T> extends Completable<T> {
  thenApply<U>(fn: (value: T) => U): CompletableFuture<Awaited<U>> {
    return this.after(APPLY, inline(fn));
  }

  thenAccept(action: (value: T) => unknown): CompletableFuture<void> {
    return this.after(ACCEPT, inline(action));
  }

  thenRun(action: () => unknown): CompletableFuture<void> {
    return this.after(RUN, inline(action));
  }

  thenCompose<U>(fn: (value: T) => PromiseLike<U>): CompletableFuture<U> {
    return this.after(APPLY, inline(fn));
  }

  /** Waits for both, even after one has failed. If both fail, this future's error wins. */
  thenCombine<Other, U>(other: PromiseLike<Other>, fn: (value: T, other: Other) => U): CompletableFuture<Awaited<U>> {
    return this.afterPair('all', other, COMBINE, inline(fn));
  }

  thenAcceptBoth<Other>(
    other: PromiseLike<Other>,
    action: (value: T, other: Other) => unknown,
  ): CompletableFuture<void> {
    return this.afterPair('all', other, ACCEPT_BOTH, inline(action));
  }

  runAfterBoth(other: PromiseLike<unknown>, action: () => unknown): CompletableFuture<void> {
    return this.afterPair('all', other, RUN, inline(action));
  }

  /** Goes by the first to complete, be it with a failure. The other runs on. */
  applyToEither<Other, U>(other: PromiseLike<Other>, fn: (value: T | Other) => U): CompletableFuture<Awaited<U>> {
    return this.afterPair('any', other, APPLY, inline(fn));
  }

  acceptEither<Other>(other: PromiseLike<Other>, action: (value: T | Other) => unknown): CompletableFuture<void> {
    return this.afterPair('any', other, ACCEPT, inline(action));
  }

  runAfterEither(other: PromiseLike<unknown>, action: () => unknown): CompletableFuture<void> {
    return this.afterPair('any', other, RUN, inline(action));
  }

  exceptionally<U>(fn: (error: unknown) => U): CompletableFuture<T | Awaited<U>> {
    return this.after(RECOVER, inline(fn));
  }

  exceptionallyCompose<U>(fn: (error: unknown) => PromiseLike<U>): CompletableFuture<T | U> {
    return this.after(RECOVER, inline(fn));
  }

  handle<U>(fn: (value: T | undefined, error: unknown) => U): CompletableFuture<Awaited<U>> {
    return this.after(HANDLE, inline(fn));
  }

  /** Keeps this future's outcome. The action's own failure replaces a value, but never this future's error. */
  whenComplete(action: (value: T | undefined, error: unknown) => unknown): CompletableFuture<T> {
    return this.after(WHEN_COMPLETE, inline(action));
  }

  /** @internal */
  protected abstract newIncompleteFuture<U>(): CompletableFuture<U>;

  /** @internal */
  protected after<U>(recipe: Recipe, work: Work): CompletableFuture<U> {
    const next = this.newIncompleteFuture<U>();
    wire(next[STAGE], [this[STAGE]], 'any', recipe, work);
    return next;
  }

  /** @internal */
  protected afterPair<U>(
    quorum: Quorum,
    other: PromiseLike<unknown>,
    recipe: Recipe,
    work: Work,
  ): CompletableFuture<U> {
    checkFuture(other);
    const next = this.newIncompleteFuture<U>();
    wire(next[STAGE], [this[STAGE], toStage(other)], quorum, recipe, work);
    return next;
  }
}
