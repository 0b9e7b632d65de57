import { ArrayQueue } from '@threadwright/queues';
import type { MapOptions } from '../api/batch.js';
import type { TaskOptions } from '../api/task.js';
import { isThenable } from '../context.js';
import { abortError, CancellationError } from '../errors.js';
import { invalidOption, optionRules } from '../options.js';
import { AsyncContext } from '../platform/async-context.js';
import { timeSlice } from '../platform/clock.js';
import type { Pool } from '../pool/pool.js';
import { HELD, WAITING } from '../pool/task.js';
import { cancelAll, Item, type TaskMaker, taskOptionsOf } from './batch.js';
import { DEFAULT_AHEAD, DONE, Results } from './results.js';

/** With this much unread, no more of a map's tasks start until the consumer has taken half of it. */
const MOST_UNREAD_BYTES = 128 * 1024 * 1024;

const { boolean, count } = optionRules;

/** `map`: takes inputs only as far ahead as allowed, and only while the pool has room. */
export class MapResults<Input, Value> extends Results<Value> {
  private readonly makeTask: TaskMaker<Input>;
  private readonly inputs: Iterable<Input> | AsyncIterable<Input>;
  private readonly optionsFor: (input: Input) => TaskOptions | undefined;
  private readonly ahead: number;
  private readonly isOrdered: boolean;
  private readonly yieldsOutcomes: boolean;
  private readonly signal: AbortSignal | undefined;
  /** Every task is submitted in the async context of the call to `map`, whatever event makes room for it. */
  private readonly scope = new AsyncContext('ThreadwrightMap');
  /** Items in the order in which they are yielded. Out of order, they join it when they finish. */
  private readonly line = new ArrayQueue<Item>(Number.MAX_SAFE_INTEGER);
  private first: Item | undefined = undefined;
  /** Used only out of order. */
  private readonly unfinished = new Set<Item>();
  /** The item whose task waits for room. Its input is not copied until then, so the source must not move on. */
  private waitingItem: Item | undefined = undefined;
  private takenCount = 0;
  private unreadBytes = 0;
  private isHolding = false;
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
    super(pool);
    this.optionsFor = taskOptionsOf(options, { ahead: count(1), ordered: boolean, settled: boolean });
    if (!(Symbol.iterator in Object(inputs) || Symbol.asyncIterator in Object(inputs)))
      throw invalidOption('inputs', inputs, 'an iterable or an async iterable');
    this.makeTask = makeTask;
    this.inputs = inputs;
    this.ahead = options.ahead ?? DEFAULT_AHEAD;
    this.isOrdered = options.ordered ?? true;
    this.yieldsOutcomes = options.settled ?? false;
    this.signal = options.signal;
  }

  protected take(): IteratorResult<Value, undefined> | undefined {
    if (this.signal?.aborted) throw abortError('The map', this.signal);
    this.first ??= this.line.poll();
    if (this.isHolding) this.releaseHeldTasks();
    if (this.wantsInput()) this.scope.runInAsyncScope(this.fill, this);
    this.first ??= this.line.poll();
    const item = this.first;
    if (item === undefined || item.status === 'pending') {
      if (this.takenCount > 0 || this.sourceState !== 'ended') return undefined;
      const failure = this.sourceFailure;
      this.sourceFailure = undefined;
      if (failure !== undefined) throw failure.error;
      return DONE;
    }
    this.first = undefined;
    this.takenCount--;
    this.unreadBytes -= this.bytesOf(item);
    if (this.yieldsOutcomes) return { done: false, value: { input: item.input, ...item.outcome } as Value };
    if (item.status === 'rejected') throw item.value;
    return { done: false, value: item.value as Value };
  }

  protected abandon(): Promise<void> | undefined {
    const { pool, signal } = this;
    const items = this.items();
    this.first = undefined;
    while (this.line.size > 0) this.line.poll();
    for (const item of items) item.reportIfFailed(pool);
    signal?.removeEventListener('abort', this.resume);
    if (items.length > 0)
      cancelAll(
        pool,
        items,
        new CancellationError('The map was left before its end'),
        signal?.aborted ? 'force' : 'signal',
      );
    if (this.sourceFailure !== undefined) pool.reportError(this.sourceFailure.error);
    if (this.sourceState === 'ended') return undefined;
    const closing = this.closeSource();
    // A source that is in the middle of `next()` closes only after that, which may be never.
    return this.sourceState === 'busy' && this.waitingItem === undefined ? undefined : closing;
  }

  protected override update(): void {
    if (this.unreadBytes > MOST_UNREAD_BYTES && !this.closed) {
      this.isHolding = true;
      this.pool.control.hold(this.items().map(({ task }) => task));
    }
    if (this.wantsInput() && !this.signal?.aborted) this.scope.runInAsyncScope(this.fill, this);
    super.update();
  }

  /** Those that the consumer has not had, in order. */
  private items(): Item[] {
    const inLine = Array.from({ length: this.line.size }, () => this.line.poll()!);
    for (const item of inLine) this.line.offer(item);
    return [...(this.first === undefined ? [] : [this.first]), ...inLine, ...this.unfinished];
  }

  private bytesOf({ task, value }: Item): number {
    return task.resultBytes(value) + (this.yieldsOutcomes ? task.inputBytes : 0);
  }

  /** Lets all of them go once there is room, and until then the one that the consumer waits for. */
  private releaseHeldTasks(): void {
    this.isHolding = this.unreadBytes > MOST_UNREAD_BYTES / 2;
    if (!this.isHolding) this.pool.control.release(this.items().map(({ task }) => task));
    else if (this.first?.task.state === HELD) this.pool.control.release([this.first.task]);
  }

  private async closeSource(): Promise<void> {
    try {
      await this.source?.return?.();
    } catch (error) {
      this.pool.reportError(error);
    }
  }

  private wantsInput(): boolean {
    return (
      this.sourceState === 'open' && this.takenCount < this.ahead && !this.hasFailed && !this.closed && !this.isHolding
    );
  }

  private fill(): void {
    while (this.wantsInput() && this.unreadBytes <= MOST_UNREAD_BYTES) {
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
    const item = new Item(this.makeTask(input), this.itemSettled);
    if (this.yieldsOutcomes) item.input = input;
    this.takenCount++;
    if (this.isOrdered) this.line.offer(item);
    else this.unfinished.add(item);
    this.pool.admission.submit(item.task, options, true);
    if (item.status === 'rejected' && this.yieldsOutcomes) this.restForATurn();
    else if (item.task.state !== WAITING) this.sourceState = 'open';
    else {
      this.waitingItem = item;
      item.task.needExtras().onAdmitted = this.stopWaiting;
    }
  }

  /** Inputs that are refused at once, as after a shutdown, would otherwise keep the event loop from turning. */
  private restForATurn(): void {
    this.sourceState = 'resting';
    timeSlice.yieldThen(() => {
      this.sourceState = 'open';
      this.resume();
    });
  }

  private readonly resume = (): void => this.changed();

  private readonly stopWaiting = (): void => {
    this.waitingItem = undefined;
    this.sourceState = 'open';
    this.changed();
  };

  private readonly inputArrived = (next: IteratorResult<Input>): void => {
    try {
      this.submit(next);
      this.changed();
    } catch (error) {
      this.sourceThrew(error);
    }
  };

  private readonly sourceThrew = (error: unknown): void => {
    this.sourceState = 'ended';
    if (this.closed) this.pool.reportError(error);
    else this.sourceFailure = { error };
    this.changed();
  };

  private readonly itemSettled = (item: Item): void => {
    if (this.closed) {
      item.reportIfFailed(this.pool);
      return;
    }
    this.unreadBytes += this.bytesOf(item);
    if (item.status === 'rejected' && !this.yieldsOutcomes) this.hasFailed = true;
    if (!this.isOrdered && this.unfinished.delete(item)) this.line.offer(item);
    if (item === this.waitingItem) this.stopWaiting();
    else this.changed();
  };
}
