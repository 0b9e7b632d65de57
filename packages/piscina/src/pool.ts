import { CancellationError, type ErrorOrigin, type TaskEnd, type TaskInfo } from '@threadwright/core';
import { Balancer, type BalancerHost } from './balancer.js';
import { AbortError, queueIsFull, terminated } from './errors.js';
import { sizesOf } from './executor.js';
import { Durations, type Timings } from './histogram.js';
import type { AnySignal, FilledOptions } from './options.js';
import { abortErrorOf, isAborted, Task } from './task.js';
import { taskNameOf } from './task-names.js';
import { asPiscinaError, isThreadFailure } from './thread-failures.js';
import { Threads } from './threads.js';

/** How long `close` lets idle threads take to leave by themselves, so that plugins can tear down. */
const TEARDOWN_MS = 1000;

export type Emit = (event: string, ...values: unknown[]) => void;

/** piscina's view of its tasks, from `run` until each is settled. */
export class Pool implements BalancerHost {
  readonly timings: Timings | undefined;
  completed = 0;
  needsDrain = false;
  readonly #options: FilledOptions;
  readonly #emit: Emit;
  readonly #balancer: Balancer | undefined;
  /** How many tasks can run at once. */
  readonly #places: number;
  /** Whether anything reads the `created` of a task that the balancer has. */
  readonly #readsClock: boolean;
  #threads: Threads;
  /** A piscina pool that was closed or destroyed starts again at the next `run`. It then gets a new executor. */
  #isStopped = false;
  /** How many calls of `close` and `destroy` are under way. */
  #closers = 0;
  #unsettled = 0;
  #whenDrained: (() => void)[] = [];
  #hasInterrupted = false;
  #lastFailure: unknown;

  constructor(options: FilledOptions, hasOwnQueue: boolean, emit: Emit) {
    const { maximumPoolSize, tasksPerThread } = sizesOf(options);
    const showsTasks = hasOwnQueue || options.loadBalancer !== undefined;
    this.#options = options;
    this.#emit = emit;
    this.#places = maximumPoolSize * tasksPerThread;
    this.#readsClock = showsTasks || options.recordTiming;
    this.#balancer = showsTasks || tasksPerThread > 1 ? new Balancer(options, this) : undefined;
    this.timings = options.recordTiming ? { run: new Durations(), wait: new Durations() } : undefined;
    this.#threads = this.#start();
  }

  get threads(): Threads {
    return this.#threads;
  }

  get queueSize(): number {
    return this.#balancer?.size ?? Math.max(0, this.#unsettled - this.#places);
  }

  get idleThreads(): number {
    const live = this.#threads.live();
    if (this.#balancer === undefined) return Math.max(0, live.length - this.#unsettled);
    return live.filter(({ currentUsage }) => currentUsage === 0).length;
  }

  /** Settles the task, sooner or later, however it goes. */
  run(task: Task, signal: AnySignal | undefined): void {
    this.#unsettled++;
    try {
      this.#admit(task, signal);
    } catch (error) {
      this.#settle(task, false, error);
    }
    this.#reviewDrain();
  }

  submit(task: Task, threadKey?: number): void {
    const { filename, task: input, transferList: transfer } = task;
    const name = taskNameOf(task.name, filename === this.#options.filename ? undefined : filename);
    task.task = task.transferList = undefined;
    task.future = this.#threads.executor.submit(name, input, { tag: task, transfer, threadKey });
    task.future.then(
      (result) => this.#complete(task, true, result),
      (error) => this.fail(task, error),
    );
  }

  fail(task: Task, error: unknown): void {
    this.#lastFailure = error;
    const wasStopped = this.#isStopped && error instanceof CancellationError;
    this.#complete(task, false, wasStopped ? terminated() : asPiscinaError(error));
  }

  async close(force: boolean): Promise<void> {
    this.#closers++;
    if (force) this.#abortQueued();
    const hasDrained = await this.#drained(this.#options.closeTimeout);
    try {
      if (!hasDrained) this.#emit('error', new Error('Close operation timed out'));
    } finally {
      await this.destroy(hasDrained ? TEARDOWN_MS : 0);
      this.#closers--;
      this.#emit('close');
    }
  }

  async destroy(teardownMs = 0): Promise<void> {
    const { executor } = this.#threads;
    this.#closers++;
    this.#isStopped = true;
    this.#hasInterrupted ||= this.#unsettled > 0;
    for (const task of this.#balancer?.drain() ?? []) this.#complete(task, false, terminated());
    if (teardownMs > 0) {
      executor.shutdown();
      await executor.awaitTermination(teardownMs);
    }
    executor.shutdownNow();
    await executor.awaitTermination();
    this.#closers--;
  }

  #start(): Threads {
    const balancer = this.#balancer;
    // What a listener throws is the program's uncaught exception, and not the failure of a plugin.
    const emitSoon: Emit = (...event) => queueMicrotask(() => this.#emit(...event));
    return new Threads(this.#options, {
      created: (worker) => {
        emitSoon('workerCreate', worker);
        balancer?.advance();
      },
      destroyed: (worker) => {
        emitSoon('workerDestroy', worker);
        balancer?.advance();
      },
      message: (message) => this.#emit('message', message),
      failed: (error, origin) => {
        if (this.#concernsProgram(error, origin)) emitSoon('error', asPiscinaError(error));
      },
      stopped: (info, end) => this.#stopped(info, end),
      usageOf: (slot) => balancer?.usageOf(slot) ?? this.#threads.tasksIn(slot),
    });
  }

  #admit(task: Task, signal: AnySignal | undefined): void {
    const { maxQueue } = this.#options;
    if (this.#closers > 0) throw new AbortError('queue is being terminated');
    if (signal !== undefined) {
      if (isAborted(signal)) throw abortErrorOf(signal);
      task.listen(signal, () => this.#abort(task, abortErrorOf(signal)));
    }
    if (this.#isStopped) {
      this.#threads = this.#start();
      this.#isStopped = false;
    }
    if (this.#balancer !== undefined) {
      if (task.isAbortable) this.#threads.watchEnds();
      if (this.#readsClock) task.created = performance.now();
      if (!this.#balancer.offer(task)) throw queueIsFull(maxQueue);
    } else if (this.#unsettled - this.#places > maxQueue) throw queueIsFull(maxQueue);
    else this.submit(task);
  }

  #abortQueued(): void {
    const error = new AbortError('pool is closed');
    for (const task of this.#balancer?.drain() ?? []) this.#settle(task, false, error);
    // Latest first, so that no thread takes a later task in the place of an earlier one.
    for (const { tag } of this.#threads.executor.queuedTasks().reverse())
      if (tag instanceof Task) this.#abort(tag, error);
  }

  #abort(task: Task, error: Error): void {
    if (task.isSettled) return;
    if (task.future === undefined) this.#balancer?.remove(task);
    this.#settle(task, false, error);
    this.#hasInterrupted = true;
    if (task.future === undefined) this.#balancer?.advance();
    else task.future.cancel();
  }

  #complete(task: Task, succeeded: boolean, value: unknown): void {
    if (task.slot !== 0 && !task.isAbortable) this.#balancer!.release(task);
    if (task.isSettled) return;
    this.completed++;
    this.#settle(task, succeeded, value);
  }

  #settle(task: Task, succeeded: boolean, value: unknown): void {
    if (task.isSettled) return;
    this.#unsettled--;
    // First, so that `drain` is emitted before the code that awaits the task goes on.
    this.#reviewDrain();
    task.settle(succeeded, value);
    if (this.#unsettled === 0 && this.#closers > 0) for (const wake of this.#whenDrained.splice(0)) wake();
  }

  #stopped({ tag: task }: TaskInfo, { submittedAt, startedAt, endedAt, thread }: TaskEnd): void {
    if (!(task instanceof Task)) return;
    if (startedAt !== undefined) {
      this.timings?.wait.record(startedAt - (task.created || submittedAt!));
      this.timings?.run.record(endedAt - startedAt);
      if (this.#options.workerHistogram) this.#threads.bySlot.get(thread!.slot)?.runTimes?.record(endedAt - startedAt);
    }
    // An aborted task is rejected at once, but has its thread until now.
    if (task.isAbortable) this.#balancer?.release(task);
  }

  #reviewDrain(): void {
    const needsDrain = this.#unsettled >= this.#places || (this.#balancer !== undefined && this.#balancer.size > 0);
    if (needsDrain === this.needsDrain) return;
    this.needsDrain = needsDrain;
    queueMicrotask(() => this.#emit(needsDrain ? 'needsDrain' : 'drain'));
  }

  /** Whether piscina would emit `error` for a failure that the executor could give to no task. */
  #concernsProgram(error: unknown, { hook, taskName }: ErrorOrigin): boolean {
    if (hook !== undefined) return true;
    // A thread may call `process.exit` between tasks, and one that is killed may be slow to go.
    if (isThreadFailure(error)) return 'cause' in error && error !== this.#lastFailure;
    // An interrupted task has an instant in which to fail by itself, when its promise has already been rejected.
    return taskName === undefined || !this.#hasInterrupted;
  }

  /** Resolves to false if some task is still unsettled at the timeout. */
  #drained(timeoutMs: number): Promise<boolean> {
    if (this.#unsettled === 0) return Promise.resolve(true);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.min(timeoutMs, 2 ** 31 - 1), false).unref();
      this.#whenDrained.push(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }
}
