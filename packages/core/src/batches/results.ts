import { ArrayQueue } from '@threadwright/queues';
import { CancellationError } from '../errors.js';
import { ProcessListeners } from '../platform/host.js';
import type { Pool } from '../pool/pool.js';

export const DONE: IteratorReturnResult<undefined> = Object.freeze({ done: true, value: undefined });

/** How many values `map` and `stream` may have ready or under way, unless `ahead` says otherwise. */
export const DEFAULT_AHEAD = 1024;

type Next<Value> = IteratorResult<Value, undefined>;

interface Reader<Value> {
  resolve(result: Next<Value>): void;
  reject(error: unknown): void;
}

// An iterator that is dropped before its end is never told so. These are the two signs that nobody will read on.
const collected = new FinalizationRegistry<WeakRef<Results<unknown>>>((results) => results.deref()?.dropped());
const unfinished = new ProcessListeners<Results<unknown>>('beforeExit', (results) => results.dropped());

/** The values of a `map` or a `stream`, and those who wait for them. */
export abstract class Results<Value> {
  protected closed = false;
  protected readonly pool: Pool;
  private readonly readers = new ArrayQueue<Reader<Value>>(Number.MAX_SAFE_INTEGER);
  private isStarted = false;
  private isTaking = false;
  private isDropped = false;
  private isUpdateDue = false;
  /** For a reader that comes after all, from a `beforeExit` listener. It must not take the end for the real one. */
  private lateError: Error | undefined = undefined;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** The next result if there is one now. Throws the error that ends the iteration. */
  protected abstract take(): Next<Value> | undefined;

  /** Gives up the work that is left, and reports the failures that nobody will now read. Called once. */
  protected abstract abandon(): Promise<void> | undefined;

  /** `iterator` is what the consumer holds. */
  next(iterator: object): Promise<Next<Value>> {
    if (!this.isStarted && !this.closed) this.watch(iterator);
    this.isDropped = false;
    if (this.readers.size === 0 && !this.isTaking) {
      try {
        const result = this.tryTake();
        if (result !== undefined) return Promise.resolve(result);
      } catch (error) {
        return Promise.reject(error);
      }
    }
    return new Promise((resolve, reject) => this.readers.offer({ resolve, reject }));
  }

  async return(): Promise<Next<Value>> {
    const abandoning = this.close();
    this.serve();
    await abandoning;
    return DONE;
  }

  /** Whoever already waits for a value still gets it. */
  dropped(): void {
    this.isDropped = true;
    if (this.readers.size > 0 || this.closed) return;
    this.lateError = new CancellationError(
      'The iterator was closed, since the program had nothing left that would read it',
    );
    void this.close();
  }

  /** Call this, inside an operation or not, when `take` may have something new. */
  protected changed(): void {
    if (this.isUpdateDue) return;
    this.isUpdateDue = true;
    this.pool.operations.later(this.runUpdate);
  }

  /** Follows `changed`, outside any operation. */
  protected update(): void {
    this.serve();
  }

  private readonly runUpdate = (): void => {
    this.isUpdateDue = false;
    this.update();
  };

  private watch(iterator: object): void {
    this.isStarted = true;
    unfinished.add(this);
    collected.register(iterator, new WeakRef(this));
  }

  private serve(): void {
    while (this.readers.size > 0 && !this.isTaking) {
      try {
        const result = this.tryTake();
        if (result === undefined) return;
        this.readers.poll()!.resolve(result);
      } catch (error) {
        this.readers.poll()!.reject(error);
      }
    }
    if (this.isDropped) this.dropped();
  }

  private tryTake(): Next<Value> | undefined {
    if (this.lateError !== undefined) throw this.lateError;
    if (this.closed) return DONE;
    this.isTaking = true;
    try {
      const result = this.take();
      if (result === DONE) void this.close();
      return result ?? (this.closed ? DONE : undefined);
    } catch (error) {
      void this.close();
      throw error;
    } finally {
      this.isTaking = false;
    }
  }

  private close(): Promise<void> | undefined {
    if (this.closed) return undefined;
    this.closed = true;
    unfinished.delete(this);
    return this.abandon();
  }
}

/**
 * What the consumer holds. The pool has no reference to it, so it can be collected while its tasks run. It is no async
 * generator, because one of those cannot be left while it waits, and costs several promises a value.
 */
export class ResultIterator<Value> implements AsyncIterableIterator<Value, undefined> {
  readonly #results: Results<Value>;

  constructor(results: Results<Value>) {
    this.#results = results;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<Next<Value>> {
    return this.#results.next(this);
  }

  return(): Promise<Next<Value>> {
    return this.#results.return();
  }
}
