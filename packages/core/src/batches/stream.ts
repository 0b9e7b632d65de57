import type { StreamOptions } from '../api/batch.js';
import type { TaskOptions } from '../api/task.js';
import { CancellationError } from '../errors.js';
import { checkOptions, optionRules } from '../options.js';
import { AsyncContext } from '../platform/async-context.js';
import type { Pool } from '../pool/pool.js';
import { ENDED, type StreamSink, type Task } from '../pool/task.js';
import { TASK_RULES } from '../pool/task-rules.js';
import { STREAM_AHEAD_BYTES } from '../transport/protocol.js';
import { pack, unpack } from '../values/index.js';
import { Item, type TaskMaker } from './batch.js';
import { DEFAULT_AHEAD, DONE, Results } from './results.js';

/** Lets a generator task yield so many more values and bytes. */
export type GiveCredit = (task: Task, count: number, bytes: number) => void;

/** The task starts later, so its input is copied now. One that is to be moved, or cannot be copied, is left to `submit`. */
function keep(input: unknown, transfer: TaskOptions['transfer']): () => unknown {
  try {
    const packed = transfer === undefined ? pack(input) : undefined;
    if (packed !== undefined) return () => unpack(packed);
  } catch {
    // The submission meets the same error, and fails the stream with it.
  }
  return () => input;
}

/** `stream`: the task starts at the first `next()`, and yields against credit that the consumer gives back. */
export class StreamResults<Value> extends Results<Value> implements StreamSink {
  readonly ahead: number;
  private readonly giveCredit: GiveCredit;
  private readonly signal: AbortSignal | undefined;
  /** Submits the task, in the async context of the call to `stream`. Dropped once called, and the input with it. */
  private submit: (() => void) | undefined;
  private item: Item | undefined = undefined;
  /** Pairs of a value and its size. They arrive in one array while the other, reversed, is handed out. */
  private arrived: unknown[] = [];
  private ready: unknown[] = [];
  /** What the task has yielded and had no credit back for, and how much of that the consumer has taken. */
  private owedCount = 0;
  private owedBytes = 0;
  private takenCount = 0;
  private takenBytes = 0;
  private isErrorDelivered = false;

  constructor(
    pool: Pool,
    makeTask: TaskMaker<unknown>,
    giveCredit: GiveCredit,
    input: unknown,
    options: StreamOptions = {},
  ) {
    super(pool);
    checkOptions(options, { ...TASK_RULES, ahead: optionRules.count(1), waitForRoom: optionRules.boolean });
    const { ahead = DEFAULT_AHEAD, waitForRoom = true, ...taskOptions } = options;
    const readInput = keep(input, options.transfer);
    this.ahead = ahead;
    this.giveCredit = giveCredit;
    this.signal = options.signal;
    this.submit = AsyncContext.bind(() => {
      const task = makeTask(readInput());
      task.needExtras().stream = this;
      this.item = new Item(task, (item) => (this.closed ? item.reportIfFailed(pool) : this.changed()));
      pool.admission.submit(task, taskOptions, waitForRoom);
    });
  }

  get isFull(): boolean {
    return this.owedCount >= this.ahead || this.owedBytes >= STREAM_AHEAD_BYTES;
  }

  push(value: unknown, bytes: number): void {
    if (this.closed || this.item!.status !== 'pending') return;
    this.arrived.push(value, bytes);
    this.owedCount++;
    this.owedBytes += bytes;
    this.changed();
  }

  protected take(): IteratorResult<Value, undefined> | undefined {
    const { submit } = this;
    this.submit = undefined;
    submit?.();
    const item = this.item!;
    if (this.ready.length === 0) [this.ready, this.arrived] = [this.arrived.reverse(), this.ready];
    const isCancelled = item.status === 'rejected' && this.signal?.aborted;
    if (this.ready.length > 0 && !isCancelled) {
      const value = this.ready.pop() as Value;
      this.noteTaken(item, this.ready.pop() as number);
      return { done: false, value };
    }
    if (item.status !== 'rejected') return item.status === 'pending' ? undefined : DONE;
    this.isErrorDelivered = true;
    throw item.value;
  }

  /** Waits for the generator's `finally`, but not for ever: it may be inside a wait that ignores the signal. */
  protected abandon(): Promise<void> | undefined {
    const { item, pool } = this;
    this.arrived = [];
    this.ready = [];
    if (item === undefined || this.isErrorDelivered) return undefined;
    if (item.status !== 'pending') {
      item.reportIfFailed(pool);
      return undefined;
    }
    pool.abort(item.task, 'cancelled', new CancellationError('The stream was left before its end'), 'signal');
    if (item.task.state === ENDED) return undefined;
    return new Promise((resolve) => {
      const timer = pool.operations.clock.setTimer(resolve, pool.settings.interruptGraceMs, true);
      item.task.onEnd(() => {
        timer.cancel();
        resolve();
      });
    });
  }

  private noteTaken({ task, status }: Item, bytes: number): void {
    this.takenBytes += bytes;
    if ((++this.takenCount < this.ahead / 2 && this.takenBytes < STREAM_AHEAD_BYTES / 2) || status !== 'pending')
      return;
    this.owedCount -= this.takenCount;
    this.owedBytes -= this.takenBytes;
    this.giveCredit(task, this.takenCount, this.takenBytes);
    this.takenCount = this.takenBytes = 0;
  }
}
