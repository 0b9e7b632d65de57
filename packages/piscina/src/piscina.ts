import { EventEmitterAsyncResource } from 'node:events';
import { type Worker, workerData } from 'node:worker_threads';
import type { ThreadPoolExecutor } from '@threadwright/core';
import { histogramOf, type PiscinaHistogram } from './histogram.js';
import {
  type CloseOptions,
  type FilledOptions,
  fillOptions,
  type Options,
  own,
  type RunOptions,
  type Untyped,
} from './options.js';
import type { Pool } from './pool.js';
import { ArrayTaskQueue, FixedQueue, queueOptionsSymbol } from './queues.js';
import { requestOf, Task } from './task.js';
import { THREAD_MARK } from './thread-mark.js';
import { type Movable, move, transferableSymbol, valueSymbol } from './transferable.js';

export type { Untyped } from './options.js';
export { ArrayTaskQueue, FixedQueue, type PiscinaTask, type TaskQueue } from './queues.js';

/** The version of piscina whose API this is, since that is what a program that reads it wants to know. */
const VERSION = '5.4.0';

const NO_OPTIONS: RunOptions = {};

/** piscina's pool, on a `ThreadPoolExecutor`. */
export class Piscina<Input = Untyped, Result = Untyped> extends EventEmitterAsyncResource {
  readonly #options: FilledOptions;
  readonly #pool: Pool;
  readonly #histogram: PiscinaHistogram;
  readonly #createdAt = performance.now();

  constructor(options: Options = {}) {
    super({ ...options, name: 'Piscina' });
    this.#options = fillOptions(options);
    const hasOwnQueue = this.#options.taskQueue === options?.taskQueue;
    // Loaded only now, with core, so that a thread that imports this package for `move` starts sooner.
    const { Pool } = require('./pool.js') as typeof import('./pool.js');
    this.#pool = new Pool(this.#options, hasOwnQueue, (event, ...values) => this.emit(event, ...values));
    this.#histogram = histogramOf(this.#pool.timings);
  }

  run(task: Input, options: RunOptions = NO_OPTIONS): Promise<Result> {
    return new Promise((resolve, reject) => {
      const request = requestOf(options, this.#options);
      const run = new Task(task, request, this.asyncId, resolve as Task['resolve'], reject);
      this.#pool.run(run, request.signal);
    });
  }

  /** Takes no more tasks, waits up to `closeTimeout` for those that it has, and ends the threads. */
  async close(options: CloseOptions = {}): Promise<void> {
    if (typeof options !== 'object' || options === null) throw new TypeError('options must be an object');
    const force = own(options, 'force');
    if (force !== undefined && typeof force !== 'boolean') throw new TypeError('force argument must be a boolean');
    return this.#pool.close(force ?? false);
  }

  /** Rejects every task, and ends the threads. */
  destroy(): Promise<void> {
    return this.#pool.destroy();
  }

  [Symbol.dispose](): void {
    void this.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The pool that runs the tasks, for monitoring and plugins. A `run` after `close` or `destroy` makes a new one. */
  get executor(): ThreadPoolExecutor {
    return this.#pool.threads.executor;
  }

  get options(): FilledOptions {
    return this.#options;
  }

  get minThreads(): number {
    return this.#options.minThreads;
  }

  get maxThreads(): number {
    return this.#options.maxThreads;
  }

  get threads(): Worker[] {
    return this.#pool.threads.live().map(({ worker }) => worker);
  }

  get idleThreads(): number {
    return this.#pool.idleThreads;
  }

  get queueSize(): number {
    return this.#pool.queueSize;
  }

  get needsDrain(): boolean {
    return this.#pool.needsDrain;
  }

  get completed(): number {
    return this.#pool.completed;
  }

  get histogram(): PiscinaHistogram {
    return this.#histogram;
  }

  /** The time that tasks have run, as a share of what `maxThreads` could have run since the pool was made. */
  get utilization(): number {
    const runMs = this.#pool.timings?.run.totalMs ?? 0;
    return runMs === 0 ? 0 : runMs / (this.duration * this.maxThreads);
  }

  get duration(): number {
    return performance.now() - this.#createdAt;
  }

  static get isWorkerThread(): boolean {
    return THREAD_MARK in globalThis;
  }

  static get workerData(): Untyped {
    return Piscina.isWorkerThread ? workerData : undefined;
  }

  /** Marks an input or a result to be transferred instead of copied. */
  static move(value: Movable): Movable {
    return move(value);
  }

  static readonly version: string = VERSION;
  static readonly Piscina = Piscina;
  static readonly ArrayTaskQueue = ArrayTaskQueue;
  static readonly FixedQueue = FixedQueue;
  static readonly transferableSymbol: typeof transferableSymbol = transferableSymbol;
  static readonly valueSymbol: typeof valueSymbol = valueSymbol;
  static readonly queueOptionsSymbol: typeof queueOptionsSymbol = queueOptionsSymbol;
}
