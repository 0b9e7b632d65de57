export const DONE: IteratorReturnResult<undefined> = Object.freeze({ done: true, value: undefined });

interface Reader<Value> {
  resolve(result: IteratorResult<Value, undefined>): void;
  reject(error: unknown): void;
}

/**
 * The consumer's end of `map` and `stream`. It is no async generator, because one of those cannot be left while it
 * waits, and costs several promises a value.
 */
export abstract class Results<Value> implements AsyncIterableIterator<Value, undefined> {
  protected closed = false;
  private readonly readers: Reader<Value>[] = [];
  private taking = false;

  /** The next result if there is one now. Throws the error that ends the iteration. */
  protected abstract take(): IteratorResult<Value, undefined> | undefined;

  /** Gives up the work that is left. Called once. */
  protected abstract abandon(): Promise<void> | undefined;

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Value, undefined>> {
    if (this.readers.length === 0 && !this.taking) {
      try {
        const result = this.tryTake();
        if (result !== undefined) return Promise.resolve(result);
      } catch (error) {
        return Promise.reject(error);
      }
    }
    return new Promise((resolve, reject) => this.readers.push({ resolve, reject }));
  }

  async return(): Promise<IteratorResult<Value, undefined>> {
    const abandoning = this.close();
    this.serve();
    await abandoning;
    return DONE;
  }

  /** Call this when `take` may have something new. */
  protected serve(): void {
    while (this.readers.length > 0 && !this.taking) {
      try {
        const result = this.tryTake();
        if (result === undefined) return;
        this.readers.shift()!.resolve(result);
      } catch (error) {
        this.readers.shift()!.reject(error);
      }
    }
  }

  private tryTake(): IteratorResult<Value, undefined> | undefined {
    if (this.closed) return DONE;
    this.taking = true;
    try {
      const result = this.take();
      if (result === DONE) void this.close();
      return result ?? (this.closed ? DONE : undefined);
    } catch (error) {
      void this.close();
      throw error;
    } finally {
      this.taking = false;
    }
  }

  private close(): Promise<void> | undefined {
    if (this.closed) return undefined;
    this.closed = true;
    return this.abandon();
  }
}
