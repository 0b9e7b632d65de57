import type { Timer } from '../platform/clock.js';
import type { Backend } from './backend.js';
import type { Interrupts } from './interrupts.js';
import type { Operations } from './operations.js';
import type { Outcomes } from './outcomes.js';
import type { Task, TaskExtras } from './task.js';
import type { Workers } from './workers.js';

interface Parts {
  readonly operations: Operations;
  readonly backend: Pick<Backend, 'collect' | 'tasksOf' | 'startedAt'>;
  readonly workers: Pick<Workers, 'all'>;
  readonly outcomes: Outcomes;
  readonly interrupts: Interrupts;
}

/**
 * Queue timeouts and run timeouts.
 *
 * The owner is not told when a thread claims a task, and a timer for each task would cost more than a small task does.
 * So one timer looks at the threads at least as often as the shortest timeout, and only a task that it finds running
 * gets a timer of its own. No task can run out its time between two looks.
 */
export class Deadlines {
  private readonly parts: Parts;
  private timedCount = 0;
  private lookEveryMs = Infinity;
  private lookTimer: Timer | undefined = undefined;
  private lookedAt = 0;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  submitted(task: Task, extras: TaskExtras): void {
    const { operations, interrupts, outcomes } = this.parts;
    if (extras.startBy !== Infinity) {
      const expire = (): unknown => interrupts.abortUnstarted(task, 'failed', outcomes.queueTimeoutError(task));
      extras.queueTimer = operations.setTimer(expire, extras.startBy - operations.clock.now());
    }
    if (extras.timeoutMs === Infinity) return;
    task.onEnd(this.ended);
    this.timedCount++;
    if (extras.timeoutMs >= this.lookEveryMs) return;
    // Putting off a look that is due would let a running task overrun.
    if (this.lookTimer !== undefined) this.timeRunningTasks();
    // At least halved, or timeouts that count down to one deadline would each cost a look at every thread.
    this.scheduleLook(Math.min(extras.timeoutMs, this.lookEveryMs / 2));
  }

  /** For a start that the owner has been told of. The next look is soon enough, unless the last one should have seen it. */
  started(task: Task, startedAt: number): void {
    if (startedAt <= this.lookedAt) this.time(task, startedAt);
  }

  time(task: Task, startedAt: number): void {
    const { operations, interrupts, outcomes } = this.parts;
    const { extras } = task;
    if (extras === undefined || extras.timeoutMs === Infinity || extras.runTimer !== undefined) return;
    const expire = (): unknown => interrupts.abort(task, 'failed', outcomes.timeoutError(task), 'force');
    extras.runTimer = operations.setTimer(expire, startedAt + extras.timeoutMs - operations.clock.now());
  }

  private readonly ended = (): void => {
    if (--this.timedCount > 0) return;
    this.lookTimer?.cancel();
    this.lookTimer = undefined;
    this.lookEveryMs = Infinity;
  };

  private scheduleLook(everyMs: number): void {
    const earlier = this.lookTimer;
    this.lookTimer = this.parts.operations.setTimer(this.look, everyMs);
    this.lookEveryMs = everyMs;
    earlier?.cancel();
  }

  private readonly look = (): void => {
    this.scheduleLook(this.lookEveryMs);
    this.parts.backend.collect();
    this.timeRunningTasks();
  };

  private timeRunningTasks(): void {
    const { backend, workers, operations } = this.parts;
    for (const worker of workers.all()) {
      for (const task of backend.tasksOf(worker)) {
        const startedAt = task.extras === undefined ? undefined : backend.startedAt(task);
        if (startedAt !== undefined) this.time(task, startedAt);
      }
    }
    this.lookedAt = operations.clock.now();
  }
}
