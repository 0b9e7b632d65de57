import { AsyncResource } from 'node:async_hooks';
import { ArrayQueue } from '@threadwright/queues';
import type { MapOptions } from '../api/batch.js';
import type { TaskOptions } from '../api/task.js';
import { isThenable } from '../context.js';
import { CancellationError } from '../errors.js';
import { checkBoolean, checkCount, checkSignal, invalidOption } from '../options.js';
import { queueMicrotask, setImmediate } from '../platform/timers.js';
import type { Pool } from '../pool/pool.js';
import { abortError } from '../pool/signals.js';
import { WAITING } from '../pool/task.js';
import { cancelAll, Item, type TaskMaker, taskOptionsOf } from './batch.js';
import { DONE, Results } from './results.js';

export const DEFAULT_AHEAD = 1024;

/** `map`: takes inputs only as far ahead as allowed, and only while the pool has room. */
export class MapResults<Input, Value> extends Results<Value> {
  private readonly pool: Pool;
  private readonly makeTask: TaskMaker<Input>;
  private readonly inputs: Iterable<Input> | AsyncIterable<Input>;
  private readonly optionsFor: (input: Input) => TaskOptions | undefined;
  private readonly ahead: number;
  private readonly settled: boolean;
  private readonly signal: AbortSignal | undefined;
  /** Every task is submitted in the async context of the call to `map`, whatever event makes room for it. */
  private readonly scope = new AsyncResource('ThreadwrightMap');
  /** Items in the order in which they are yielded. Out of order, they join it when they finish. */
  private readonly line = new ArrayQueue<Item<Input>>(Number.MAX_SAFE_INTEGER);
  private first: Item<Input> | undefined = undefined;
  private readonly unfinished: Set<Item<Input>> | undefined;
  private taken = 0;
  private source: Iterator<Input> | AsyncIterator<Input> | undefined = undefined;
  private sourceState: 'open' | 'busy' | 'resting' | 'ended' = 'open';
  private sourceFailure: { readonly error: unknown } | undefined = undefined;
  private hasFailed = false;

  constructor(
    pool: Pool,
    makeTask: TaskMaker<Input>,
    inputs: Iterable<Input> | AsyncIterable<Input>,
    options: MapOptions<Input> = {},
  ) {
    super();
    this.optionsFor = taskOptionsOf(options, ['ahead', 'ordered', 'settled']);
    if (!(Symbol.iterator in Object(inputs) || Symbol.asyncIterator in Object(inputs))) {
      throw invalidOption('inputs', inputs, 'an iterable or an async iterable');
    }
    this.pool = pool;
    this.makeTask = makeTask;
    this.inputs = inputs;
    this.ahead = checkCount('ahead', options.ahead ?? DEFAULT_AHEAD, 1);
    this.settled = checkBoolean('settled', options.settled ?? false);
    this.unfinished = checkBoolean('ordered', options.ordered ?? true) ? undefined : new Set();
    this.signal = options.signal && checkSignal(options.signal);
  }

  protected take(): IteratorResult<Value, undefined> | undefined {
    if (this.signal?.aborted) throw abortError('The map', this.signal);
    if (this.wantsInput()) this.scope.runInAsyncScope(this.fill, this);
    this.first ??= this.line.poll();
    const item = this.first;
    if (item === undefined || item.status === 'pending') {
      if (this.taken > 0 || this.sourceState !== 'ended') return undefined;
      const failure = this.sourceFailure;
      this.sourceFailure = undefined;
      if (failure !== undefined) throw failure.error;
      return DONE;
    }
    this.first = undefined;
    this.taken--;
    if (this.settled) return { done: false, value: { input: item.input, ...item.outcome } as Value };
    if (item.status === 'rejected') throw item.value;
    return { done: false, value: item.value as Value };
  }

  protected abandon(): Promise<void> | undefined {
    const items = this.first === undefined ? [] : [this.first];
    while (this.line.size > 0) items.push(this.line.poll()!);
    for (const item of items) item.reportIfFailed();
    this.signal?.removeEventListener('abort', this.resume);
    const left = items.concat([...(this.unfinished ?? [])]);
    if (left.length > 0)
      cancelAll(
        this.pool,
        left,
        new CancellationError('The map was left before its end'),
        this.signal?.aborted ?? false,
      );
    if (this.sourceFailure !== undefined) this.pool.reportError(this.sourceFailure.error);
    if (this.sourceState === 'ended') return undefined;
    const closing = this.closeSource();
    // A source that is in the middle of `next()` closes only after that, which may be never.
    return this.sourceState === 'busy' ? undefined : closing;
  }

  private async closeSource(): Promise<void> {
    try {
      await this.source?.return?.();
    } catch (error) {
      this.pool.reportError(error);
    }
  }

  private wantsInput(): boolean {
    return this.sourceState === 'open' && this.taken < this.ahead && !this.hasFailed && !this.closed;
  }

  private fill(): void {
    while (this.wantsInput()) {
      this.sourceState = 'busy';
      try {
        this.source ??= this.openSource();
        const next = this.source.next();
        if (isThenable(next)) next.then(this.inputArrived, this.sourceThrew);
        else this.submit(next);
      } catch (error) {
        this.sourceThrew(error);
      }
    }
  }

  private openSource(): Iterator<Input> | AsyncIterator<Input> {
    this.signal?.addEventListener('abort', this.resume);
    const inputs = Object(this.inputs) as Partial<AsyncIterable<Input>> & Iterable<Input>;
    return inputs[Symbol.asyncIterator]?.() ?? inputs[Symbol.iterator]();
  }

  /** Leaves the source `'busy'` while the task waits for room, since its input is not copied until then. */
  private submit({ done, value: input }: IteratorResult<Input>): void {
    if (done || this.closed) {
      this.sourceState = 'ended';
      return;
    }
    let options: TaskOptions | undefined;
    try {
      options = this.optionsFor(input);
    } catch (error) {
      void this.closeSource();
      throw error;
    }
    const item = new Item(input, this.makeTask(input), this.itemSettled);
    this.taken++;
    if (this.unfinished === undefined) this.line.offer(item);
    else this.unfinished.add(item);
    this.pool.admission.submitWhenReady(item.task, options);
    if (item.status === 'rejected' && this.settled) this.restForATurn();
    else if (item.task.state !== WAITING) this.sourceState = 'open';
    else {
      this.waitingItem = item;
      item.task.needExtras().onAdmitted = this.stopWaiting;
    }
  }

  /** Inputs that are refused at once, as after a shutdown, would otherwise keep the event loop from turning. */
  private restForATurn(): void {
    this.sourceState = 'resting';
    setImmediate(() => {
      this.sourceState = 'open';
      this.resume();
    });
  }

  private waitingItem: Item<Input> | undefined = undefined;

  private readonly stopWaiting = (): void => {
    this.waitingItem = undefined;
    this.sourceState = 'open';
    // The pool is in the middle of an admission.
    queueMicrotask(this.resume);
  };

  private readonly inputArrived = (next: IteratorResult<Input>): void => {
    try {
      this.submit(next);
      this.resume();
    } catch (error) {
      this.sourceThrew(error);
    }
  };

  private readonly sourceThrew = (error: unknown): void => {
    this.sourceState = 'ended';
    if (this.closed) this.pool.reportError(error);
    else this.sourceFailure = { error };
    this.serve();
  };

  private readonly resume = (): void => {
    if (this.wantsInput() && !this.signal?.aborted) this.scope.runInAsyncScope(this.fill, this);
    this.serve();
  };

  private readonly itemSettled = (item: Item<Input>): void => {
    if (this.closed) {
      item.reportIfFailed();
      return;
    }
    if (item === this.waitingItem) this.stopWaiting();
    if (item.status === 'rejected' && !this.settled) this.hasFailed = true;
    if (this.unfinished?.delete(item)) this.line.offer(item);
    this.serve();
  };
}
