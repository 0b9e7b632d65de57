import type { Executor, PoolStats } from '../api/executor.js';
import type { Handover, Rejection, RejectionReason } from '../api/policy.js';
import { isThenable } from '../context.js';
import { RejectedExecutionError } from '../errors.js';
import { ensureStack } from '../platform/stack.js';
import type { Backend, LocalCall } from './backend.js';
import type { Deadlines } from './deadlines.js';
import { ignore } from './future.js';
import type { ReportError } from './guarded-queue.js';
import type { Hooks } from './hooks.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import type { Placement } from './placement.js';
import { type Lifecycle, RUNNING } from './run-state.js';
import type { Settings } from './settings.js';
import { ENDED, NEW, ON_CALLER, type Task } from './task.js';
import type { Workload } from './workload.js';

interface Parts {
  readonly executor: Executor;
  readonly lifecycle: Readonly<Lifecycle>;
  readonly settings: Settings;
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'prepare' | 'accept' | 'release' | 'readInput' | 'callLocally'>;
  readonly hooks: Hooks;
  readonly workload: Workload;
  readonly outcomes: Outcomes;
  readonly deadlines: Deadlines;
  readonly placement: Placement;
  readonly reportError: ReportError;
  snapshot(): PoolStats;
}

/** Hands the tasks that the pool cannot take to its policy, outside any operation. */
export class Refusals {
  count = 0;
  /** How many policies are deciding now. Room that one makes is for its own task, so no waiter is admitted meanwhile. */
  deciding = 0;
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Throws the refusal if the task has no `reject`. */
  refuse(task: Task): void {
    ensureStack();
    this.deciding++;
    try {
      this.askPolicy(task);
    } finally {
      this.deciding--;
      this.parts.operations.change(ignore, undefined);
    }
  }

  private askPolicy(task: Task): void {
    const { hooks, settings, operations, outcomes, reportError } = this.parts;
    const rejection = new Refusal(task, this.parts);
    this.count++;
    hooks.rejected(task, rejection.reason);
    // A hook may have cancelled it.
    if (task.state !== NEW) return;
    let error: unknown;
    let chosen = true;
    try {
      // No policy can stand in for a stream's consumer.
      const policy = task.extras?.stream === undefined ? settings.rejectionPolicy : undefined;
      if (policy === undefined) throw rejection.toError();
      const result: unknown = policy.rejected(rejection);
      if (result instanceof Promise) result.catch((failure) => reportError(failure, { hook: 'rejected' }));
      if (task.state !== NEW) return;
      error = rejection.toError('The policy discarded it.');
    } catch (thrown) {
      if (task.state !== NEW) {
        reportError(thrown, { taskName: task.name, hook: 'rejected' });
        return;
      }
      error = thrown;
      chosen = false;
    }
    // With no future the throw below tells the owner, so `drop` must stay quiet.
    operations.change(() => outcomes.drop(task, 'refused', error, chosen || task.reject === undefined), undefined);
    if (!chosen && task.reject === undefined) throw error;
  }
}

class Refusal implements Rejection {
  readonly task: Task;
  readonly pool: Executor;
  readonly reason: RejectionReason;
  readonly #parts: Parts;

  constructor(task: Task, parts: Parts) {
    this.task = task;
    this.pool = parts.executor;
    this.reason = parts.lifecycle.state === RUNNING ? 'saturated' : 'shutdown';
    this.#parts = parts;
  }

  readInput(): unknown {
    return this.#parts.backend.readInput(this.#prepared());
  }

  toError(detail?: string): Error {
    return this.#error(this.task, 'refused', detail);
  }

  retry(): boolean {
    // Making room runs hooks, and one may have cancelled the task.
    return this.task.state !== NEW || this.#parts.placement.offer(this.task, false);
  }

  evictOldest(): boolean {
    const { operations, workload, outcomes } = this.#parts;
    // An input that cannot be copied must fail alone, and not cost another task its place first.
    this.#prepared();
    return operations.run(() => {
      const evicted = workload.evict();
      if (evicted === undefined) return false;
      outcomes.drop(evicted, 'cancelled', this.#error(evicted, 'discarded', 'A newer task took its place.'), true);
      return true;
    });
  }

  runOnCaller(tasks?: object): void {
    const { backend, operations, workload, outcomes, deadlines, lifecycle } = this.#parts;
    if (this.reason === 'shutdown') throw this.toError();
    const task = this.#prepared();
    if (lifecycle.state !== RUNNING) throw this.toError();
    const extras = task.needExtras();
    const startedAt = operations.clock.now();
    let call = backend.callLocally(task, tasks, startedAt + extras.timeoutMs);
    if (workload.isHalted) call = 'the pool is paused';
    else if (extras.threadKey !== undefined) call = 'it has a threadKey';
    else if (workload.keys.isTaken(extras.orderKey)) call = 'an earlier task has its orderKey';
    if (typeof call === 'string') throw this.toError(`It cannot run on the caller: ${call}.`);
    const { context } = call;
    operations.run(() => {
      task.state = ON_CALLER;
      extras.callerContext = context;
      if (extras.orderKey !== undefined) workload.keys.join(task, extras.orderKey);
      outcomes.onCallers.add(task);
      backend.accept(task);
      deadlines.time(task, startedAt);
    });
    this.#call(call, startedAt);
  }

  defer(handover: Handover): void {
    const { operations, outcomes } = this.#parts;
    operations.run(() => outcomes.handOver(this.#unplaced(), 'refused', handover));
  }

  /** As in the JDK, a task on its caller is in none of the pool's counts. */
  #call(call: LocalCall, startedAt: number): void {
    const { hooks, operations, outcomes, workload } = this.#parts;
    const { task } = this;
    const end = (succeeded: boolean, value: unknown): void =>
      operations.run(() => {
        if (task.state === ENDED) workload.releaseKey(task);
        else outcomes.finish(task, undefined, succeeded, value, startedAt, operations.clock.now());
      });
    hooks.announce(task, undefined, startedAt);
    let result: unknown;
    try {
      result = hooks.call(task, call.body);
      if (isThenable(result)) {
        Promise.resolve(result).then(
          (value) => end(true, value),
          (error) => end(false, error),
        );
        return;
      }
    } catch (error) {
      end(false, error);
      return;
    }
    end(true, result);
  }

  #prepared(): Task {
    const { backend } = this.#parts;
    backend.prepare(this.#unplaced());
    // A getter may have cancelled it.
    if (this.task.state !== NEW) backend.release(this.task);
    return this.#unplaced();
  }

  #unplaced(): Task {
    if (this.task.state === NEW) return this.task;
    throw new Error(`The rejection of task "${this.task.name}" is over: the task has been placed or has ended`);
  }

  #error(task: Task, what: string, detail: string | undefined): Error {
    const { reason, pool } = this;
    const stats = this.#parts.snapshot();
    const busy = stats.paused ? 'it is paused' : 'its threads are busy';
    const why = reason === 'shutdown' ? 'it is shut down' : `${busy} and its queue is full`;
    const sizes =
      `${stats.poolSize} of ${stats.maximumPoolSize} threads, ${stats.activeCount} active, ` +
      `${stats.queueSize} of ${stats.queueCapacity} queued, ${stats.queuedBytes} of ${stats.maxQueuedBytes} bytes queued, ` +
      `${stats.completedTaskCount} completed`;
    const message = `Pool "${pool.name}" ${what} task "${task.name}": ${why} (${sizes}).${detail ? ` ${detail}` : ''}`;
    return new RejectedExecutionError(message, { poolName: pool.name, reason, stats });
  }
}
