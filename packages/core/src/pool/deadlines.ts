import { TimeoutError } from '../errors.js';
import type { Timer } from './crew.js';
import type { Pool } from './pool.js';
import { ENDED, ON_CALLER, type Task, type TaskExtras } from './task.js';

/**
 * Queue timeouts, run timeouts and the grace after an interrupt.
 *
 * The owner is not told when a thread claims a task, and a timer for each task would cost more than a small task does.
 * So one timer looks at the threads at least as often as the shortest published timeout, and only a task that it finds
 * running gets a timer of its own. No task can run out its time between two looks.
 */
export class Deadlines {
  private readonly pool: Pool;
  private timedCount = 0;
  private lookEveryMs = Infinity;
  private lookTimer: Timer | undefined = undefined;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  submitted(task: Task, extras: TaskExtras): void {
    if (extras.startBy === Infinity) return;
    const expire = (): unknown => this.pool.outcomes.abortUnstarted(task, 'failed', this.queueTimeoutError(task));
    extras.queueTimer = this.pool.setTimer(expire, extras.startBy - this.pool.clock.now());
  }

  published(extras: TaskExtras): void {
    if (extras.timeoutMs === Infinity) return;
    this.timedCount++;
    if (extras.timeoutMs >= this.lookEveryMs) return;
    // At least halved, or timeouts that count down to one deadline would each cost a look at every thread.
    this.lookEveryMs = Math.min(extras.timeoutMs, this.lookEveryMs / 2);
    // Putting off a look that is due would let a running task overrun.
    if (this.lookTimer !== undefined) this.timeRunningTasks();
    this.scheduleLook();
  }

  unpublished(extras: TaskExtras): void {
    if (extras.timeoutMs === Infinity || --this.timedCount > 0) return;
    this.lookTimer?.cancel();
    this.lookTimer = undefined;
    this.lookEveryMs = Infinity;
  }

  started(task: Task, startedAt: number): void {
    const { extras, pool } = task;
    if (extras === undefined || extras.timeoutMs === Infinity || extras.runTimer !== undefined) return;
    const expire = (): unknown => pool.outcomes.abort(task, 'failed', this.timeoutError(task), true);
    extras.runTimer = pool.setTimer(expire, startedAt + extras.timeoutMs - pool.clock.now());
  }

  startGrace(task: Task, extras: TaskExtras): void {
    const graceMs = this.pool.settings.interruptGraceMs;
    if (graceMs !== Infinity) extras.graceTimer ??= this.pool.setTimer(() => this.endGrace(task), graceMs);
  }

  timeoutError(task: Task): Error {
    return new TimeoutError(
      `Task "${task.name}" in pool "${this.pool.name}" ran for longer than its timeoutMs of ${task.extras!.timeoutMs}`,
    );
  }

  queueTimeoutError(task: Task): Error {
    return new TimeoutError(`Task "${task.name}" in pool "${this.pool.name}" did not start within its queueTimeoutMs`);
  }

  private scheduleLook(): void {
    this.lookTimer?.cancel();
    this.lookTimer = this.pool.setTimer(() => {
      this.scheduleLook();
      this.timeRunningTasks();
    }, this.lookEveryMs);
  }

  private timeRunningTasks(): void {
    const { crew, roster } = this.pool;
    for (const worker of roster.all()) {
      const task = crew.taskOf(worker);
      if (task !== undefined) this.started(task, crew.startedAt(worker));
    }
  }

  private endGrace(task: Task): void {
    const { crew, roster, clock } = this.pool;
    if (task.state === ON_CALLER) {
      // There is no thread to take from it, so the pool only stops waiting.
      this.pool.taskFinished(task, undefined, true, undefined, clock.now(), clock.now());
      return;
    }
    crew.collect();
    if (task.state === ENDED) return;
    const worker = crew.runnerOf(task)!;
    // Retiring it before the last look means that, if the task ends just now, the thread claims no other to die with.
    roster.dismiss(worker, 'killed');
    crew.collect();
    if (task.state !== ENDED) roster.kill(worker);
    roster.replace();
    this.pool.rebalance();
  }
}
