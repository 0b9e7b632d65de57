import type { WorkQueue } from '@threadwright/queues';
import type { ErrorOrigin } from '../api/executor.js';
import type { TaskInfo } from '../api/task.js';
import { QUEUED, READY, Task } from './task.js';

export type ReportError = (error: unknown, origin?: ErrorOrigin) => void;

/**
 * A `WorkQueue` that may throw or lose track of a task. The pool keeps its own list of queued tasks and asks the queue
 * only for their order, so a failure here is reported and costs no task.
 */
export class GuardedQueue {
  /** Whether tasks may be polled before a thread is free, since the queue can take them back. */
  readonly allowsLookahead: boolean;
  readonly compare: ((one: Task, other: Task) => number) | undefined;
  private readonly queue: WorkQueue<TaskInfo>;
  private readonly report: ReportError;
  /** After each failure, the queue may hold a task that it should not. */
  private staleEntries = 0;

  constructor(queue: WorkQueue<TaskInfo>, report: ReportError) {
    this.queue = queue;
    this.report = report;
    this.allowsLookahead = queue.order !== undefined && queue.putBack !== undefined;
    this.compare = typeof queue.order === 'function' ? queue.order : undefined;
  }

  get canEvict(): boolean {
    return this.queue.evict !== undefined;
  }

  /** What the queue throws here is the task's own failure, so it is passed on. */
  offer(task: Task): boolean {
    this.staleEntries++;
    const taken = this.queue.offer(task);
    this.staleEntries--;
    return taken;
  }

  /** Call this only when the queue should hold a task. If it gives none, `fallback` is taken out of it instead. */
  take(method: 'poll' | 'evict', fallback: Task): Task {
    try {
      for (;;) {
        const task = this.queue[method]!();
        if (task instanceof Task && task.state === QUEUED) {
          task.state = READY;
          return task;
        }
        if (task === undefined || this.staleEntries === 0)
          throw new TypeError(`The queue's ${method}() must give one of the tasks that it has taken`);
        this.staleEntries--;
      }
    } catch (error) {
      this.report(error, { hook: `queue.${method}` });
      this.remove(fallback);
      fallback.state = READY;
      return fallback;
    }
  }

  /** A task that cannot be put back stays `READY`. */
  putBack(task: Task): void {
    if (!this.allowsLookahead) return;
    try {
      this.queue.putBack!(task);
      task.state = QUEUED;
    } catch (error) {
      this.staleEntries++;
      this.report(error, { hook: 'queue.putBack' });
    }
  }

  remove(task: Task): void {
    try {
      if (!this.queue.remove(task)) this.staleEntries++;
    } catch (error) {
      this.staleEntries++;
      this.report(error, { hook: 'queue.remove' });
    }
  }
}
