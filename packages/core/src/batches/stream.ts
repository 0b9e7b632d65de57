import { AsyncResource } from 'node:async_hooks';
import type { StreamOptions } from '../api/batch.js';
import type { TaskOptions } from '../api/task.js';
import { CancellationError } from '../errors.js';
import { checkCount, checkKeys } from '../options.js';
import { ENDED, PUBLISHED } from '../pool/task.js';
import { TASK_OPTIONS } from '../pool/task-options.js';
import type { ThreadCrew } from '../threads/thread-crew.js';
import { ThreadTask } from '../threads/thread-task.js';
import { pack, unpack } from '../values/index.js';
import { Item } from './batch.js';
import { DEFAULT_AHEAD } from './map.js';
import { DONE, Results } from './results.js';

/** The task starts later, so its input is copied now. One that is to be moved, or cannot be copied, is left to `submit`. */
function keep(input: unknown, transfer: TaskOptions['transfer']): () => unknown {
  try {
    const parcel = transfer === undefined ? pack(input) : undefined;
    if (parcel !== undefined) return () => unpack(parcel);
  } catch {
    // The submission meets the same error, and fails the stream with it.
  }
  return () => input;
}

/** `stream`: the task starts at the first `next()`, and yields against credit that the consumer gives back. */
export class StreamResults<Value> extends Results<Value> {
  readonly ahead: number;
  private readonly crew: ThreadCrew;
  private readonly name: string;
  /** Gives a copy of the input as it was at the call. */
  private readonly readInput: () => unknown;
  private readonly options: TaskOptions;
  private readonly scope = new AsyncResource('ThreadwrightStream');
  private item: Item<undefined> | undefined = undefined;
  /** Values arrive in one array while the other, reversed, is handed out. */
  private arrived: Value[] = [];
  private ready: Value[] = [];
  private uncredited = 0;
  private errorDelivered = false;

  constructor(crew: ThreadCrew, name: string, input: unknown, options: StreamOptions = {}) {
    super();
    checkKeys(options, [...TASK_OPTIONS, 'ahead']);
    const { ahead = DEFAULT_AHEAD, ...taskOptions } = options;
    this.ahead = checkCount('ahead', ahead, 1);
    this.crew = crew;
    this.name = name;
    this.readInput = keep(input, options.transfer);
    this.options = taskOptions;
  }

  push(value: unknown): void {
    if (this.closed || this.item!.status !== 'pending') return;
    this.arrived.push(value as Value);
    this.serve();
  }

  protected take(): IteratorResult<Value, undefined> | undefined {
    const item = this.item ?? this.scope.runInAsyncScope(this.start, this);
    if (this.ready.length === 0) [this.ready, this.arrived] = [this.arrived.reverse(), this.ready];
    const cancelled = item.status === 'rejected' && this.options.signal?.aborted;
    if (this.ready.length > 0 && !cancelled) {
      if (++this.uncredited >= this.ahead / 2 && item.task.state === PUBLISHED) {
        this.crew.credit(item.task as ThreadTask, this.uncredited);
        this.uncredited = 0;
      }
      return { done: false, value: this.ready.pop() as Value };
    }
    if (item.status !== 'rejected') return item.status === 'pending' ? undefined : DONE;
    this.errorDelivered = true;
    throw item.value;
  }

  /** Waits for the generator's `finally`, but not for ever: it may be inside a wait that ignores the signal. */
  protected abandon(): Promise<void> | undefined {
    const { item } = this;
    const { pool } = this.crew;
    this.arrived = [];
    this.ready = [];
    if (item === undefined || this.errorDelivered) return undefined;
    if (item.status !== 'pending') {
      item.reportIfFailed();
      return undefined;
    }
    pool.outcomes.abort(item.task, 'cancelled', new CancellationError('The stream was left before its end'), false);
    if (item.task.state === ENDED) return undefined;
    return new Promise((resolve) => {
      const timer = pool.clock.setTimer(resolve, pool.settings.interruptGraceMs, true);
      item.task.needExtras().onEnded = () => {
        timer.cancel();
        resolve();
      };
    });
  }

  private start(): Item<undefined> {
    const item = new Item(undefined, new ThreadTask(this.crew.pool, this.name, this.readInput()), () =>
      this.closed ? item.reportIfFailed() : this.serve(),
    );
    this.item = item;
    item.task.needExtras().stream = this;
    this.crew.pool.admission.submitWhenReady(item.task, this.options);
    return item;
  }
}
