import type { Executor } from '../api/executor.js';
import type { Handover, Rejection, RejectionReason } from '../api/policy.js';
import { RejectedExecutionError } from '../errors.js';
import { runOnCaller } from './caller-run.js';
import { RUNNING } from './lifecycle.js';
import { NEW, type Task } from './task.js';

/** Hands a task that the pool cannot take to the policy. Throws the refusal if the task has no `reject`. */
export function refuse(task: Task): void {
  const { pool } = task;
  const rejection = new Refusal(task);
  pool.rejectedCount++;
  pool.hooks.rejected(task, rejection.reason);
  // A hook may have cancelled it.
  if (task.state !== NEW) return;
  try {
    // No policy can stand in for a stream's consumer.
    const policy = task.extras?.stream === undefined ? pool.settings.rejectionPolicy : undefined;
    if (policy === undefined) throw rejection.toError();
    const result: unknown = policy.rejected(rejection);
    if (result instanceof Promise) result.catch((error) => pool.reportError(error, { hook: 'rejected' }));
    if (task.state === NEW) pool.outcomes.drop(task, 'refused', rejection.toError('The policy discarded it.'), true);
  } catch (error) {
    if (task.state !== NEW) {
      pool.reportError(error, { taskName: task.name, hook: 'rejected' });
      return;
    }
    // With no future the throw below tells the owner, so `drop` must stay quiet.
    const mustThrow = task.reject === undefined;
    pool.outcomes.drop(task, 'refused', error, mustThrow);
    if (mustThrow) throw error;
  }
}

function rejectedError(task: Task, reason: RejectionReason, what: string, detail: string | undefined): Error {
  const { pool } = task;
  const stats = pool.snapshot();
  const why = reason === 'shutdown' ? 'it is shut down' : 'its threads are busy and its queue is full';
  const sizes =
    `${stats.poolSize} of ${stats.maximumPoolSize} threads, ${stats.activeCount} active, ` +
    `${stats.queueSize} of ${stats.queueCapacity} queued, ${stats.queuedBytes} of ${stats.maxQueuedBytes} bytes queued, ` +
    `${stats.completedTaskCount} completed`;
  const message = `Pool "${pool.name}" ${what} task "${task.name}": ${why} (${sizes}).${detail ? ` ${detail}` : ''}`;
  return new RejectedExecutionError(message, { poolName: pool.name, reason, stats });
}

class Refusal implements Rejection {
  readonly task: Task;
  readonly pool: Executor;
  readonly reason: RejectionReason;

  constructor(task: Task) {
    this.task = task;
    this.pool = task.pool.executor;
    this.reason = task.pool.lifecycle.state === RUNNING ? 'saturated' : 'shutdown';
  }

  readInput(): unknown {
    const { crew } = this.unplaced().pool;
    crew.prepare(this.task);
    return crew.readInput(this.task);
  }

  toError(detail?: string): Error {
    return rejectedError(this.task, this.reason, 'refused', detail);
  }

  retry(): boolean {
    // Making room runs hooks, and one may have cancelled the task.
    return this.task.state !== NEW || this.task.pool.admission.offer(this.task, false);
  }

  evictOldest(): boolean {
    const { pool } = this.unplaced();
    // An input that cannot be copied must fail alone, and not cost another task its place first.
    pool.crew.prepare(this.task);
    const evicted = pool.workload.evict();
    if (evicted === undefined) return false;
    pool.outcomes.drop(
      evicted,
      'cancelled',
      rejectedError(evicted, this.reason, 'discarded', 'A newer task took its place.'),
      true,
    );
    pool.workload.feed();
    return true;
  }

  runOnCaller(tasks?: object): void {
    const { crew } = this.unplaced().pool;
    if (this.reason === 'shutdown') throw this.toError();
    crew.prepare(this.task);
    const body = crew.findOnCaller(this.task, tasks);
    if (typeof body === 'string') throw this.toError(`It cannot run on the caller: ${body}.`);
    runOnCaller(this.task, body);
  }

  defer(handover: Handover): void {
    this.unplaced().pool.outcomes.handOver(this.task, 'refused', handover);
  }

  private unplaced(): Task {
    if (this.task.state === NEW) return this.task;
    throw new Error(`The rejection of task "${this.task.name}" is over: the task has been placed or has ended`);
  }
}
