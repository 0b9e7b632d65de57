import { AsyncResource } from 'node:async_hooks';
import { ArrayQueue } from '@threadwright/queues';

/** Stands in the queue for `undefined`, which a queue cannot hold. */
const UNDEFINED = Symbol('undefined');
const DONE: IteratorReturnResult<undefined> = { done: true, value: undefined };

/**
 * Turns a source that pushes into the iterable that `pool.map` pulls from. A value gets one of `ahead` places, and keeps
 * it until its result is emitted, or else waits in the buffer. Places are counted here and not when the pool pulls, so
 * that what overflows depends only on the order of values and results, and not on how busy the pool is.
 */
export class Inlet<Value> implements AsyncIterableIterator<Value> {
  readonly #placed = new ArrayQueue<unknown>(Infinity);
  readonly #buffer = new ArrayQueue<unknown>(Infinity);
  readonly #bufferSize: number;
  #freePlaces: number;
  #ended = false;
  #answerPull: ((result: IteratorResult<Value>) => void) | undefined;
  /** Tasks are submitted in the subscriber's async context, whether or not their values had to wait. */
  readonly #scope = new AsyncResource('ThreadwrightInlet');
  readonly #laterResult = {
    // biome-ignore lint/suspicious/noThenProperty: a thenable that answers at once, see `next`
    then: (answer: (result: IteratorResult<Value>) => void): void => {
      this.#answerPull = answer;
      this.#flow();
    },
  };

  constructor(ahead: number, bufferSize: number) {
    this.#freePlaces = ahead;
    this.#bufferSize = bufferSize;
  }

  get isFull(): boolean {
    return this.#freePlaces === 0 && this.#buffer.size >= this.#bufferSize;
  }

  push(value: Value): void {
    this.#buffer.offer(value === undefined ? UNDEFINED : value);
    this.#flow();
  }

  /** Takes out the value that has been in the buffer for longest. */
  dropOldest(): Value {
    return this.#take(this.#buffer);
  }

  freePlace(): void {
    this.#freePlaces++;
    this.#flow();
  }

  end(): void {
    this.#ended = true;
    this.#flow();
  }

  /** Answers as `await` accepts, but with no promise: that would delay the pool's copy of a value past its emission. */
  next(): Promise<IteratorResult<Value>> {
    return (this.#pull() ?? this.#laterResult) as unknown as Promise<IteratorResult<Value>>;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  #flow(): void {
    if (this.#freePlaces > 0 && this.#buffer.size > 0) {
      this.#freePlaces--;
      this.#placed.offer(this.#buffer.poll());
    }
    const answer = this.#answerPull;
    const result = answer && this.#pull();
    if (result === undefined) return;
    this.#answerPull = undefined;
    this.#scope.runInAsyncScope(answer!, undefined, result);
  }

  #pull(): IteratorResult<Value> | undefined {
    if (this.#placed.size > 0) return { done: false, value: this.#take(this.#placed) };
    return this.#ended && this.#buffer.size === 0 ? DONE : undefined;
  }

  #take(queue: ArrayQueue<unknown>): Value {
    const item = queue.poll();
    return (item === UNDEFINED ? undefined : item) as Value;
  }
}
