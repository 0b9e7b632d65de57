import type { RunState } from '../api/executor.js';
import type { Handover } from '../api/policy.js';
import type { TaskInfo, UnstartedTask } from '../api/task.js';
import { CancellationError } from '../errors.js';
import type { Pool } from './pool.js';
import { releaseQueue } from './settings.js';
import { ENDED, type Task } from './task.js';

/*
 * The five states, and every transition. The state only moves forward.
 *
 *   running            -> shutdown     shutdown()
 *   running, shutdown  -> stop         shutdownNow()
 *   shutdown, stop     -> tidying      no task, thread or handover is left
 *   tidying            -> terminated   the plugins' `terminated` hooks have ended
 */
export const RUNNING = 0;
const SHUTDOWN = 1;
export const STOP = 2;
const TIDYING = 3;
export const TERMINATED = 4;
const STATE_NAMES: readonly RunState[] = ['running', 'shutdown', 'stop', 'tidying', 'terminated'];

export class Lifecycle {
  state = RUNNING;
  readonly terminationListeners = new Set<() => void>();
  private readonly pool: Pool;
  /** Above 0 while tasks are out of the workload but not yet ended, or `onShutdown` hooks are still to run. */
  private transitions = 0;

  constructor(pool: Pool) {
    this.pool = pool;
  }

  get stateName(): RunState {
    return STATE_NAMES[this.state]!;
  }

  shutdown(): void {
    if (this.state !== RUNNING) return;
    this.state = SHUTDOWN;
    this.transitions++;
    this.pool.hooks.shutDown();
    this.pool.crew.collect();
    this.transitions--;
    this.pool.rebalance();
  }

  shutdownNow(): { unstarted: UnstartedTask[]; interrupted: TaskInfo[] } {
    const { crew, workload, outcomes, roster, hooks } = this.pool;
    const report = { unstarted: [] as UnstartedTask[], interrupted: [] as TaskInfo[] };
    if (this.state >= STOP) return report;
    const wasRunning = this.state === RUNNING;
    this.state = STOP;
    this.transitions++;
    // Drained before anything that runs user code or feeds the threads.
    const drained = workload.drain();
    crew.collect();

    for (const task of [...workload.published.toArray(), ...outcomes.onCallers]) {
      if (task.state !== ENDED && this.interrupt(task)) report.interrupted.push(task.describe());
    }
    // One error for all: a million stack traces would take seconds.
    const dropped = new CancellationError(`Pool "${this.pool.name}" was stopped before the task started`);
    for (const task of drained) {
      if (task.state === ENDED) continue;
      const handover = hooks.rescue(task, false);
      if (task.state === ENDED) continue;
      if (handover === undefined) {
        report.unstarted.push({ name: task.name, input: crew.readInput(task), priority: task.priority });
        outcomes.drop(task, 'cancelled', dropped, true);
      } else outcomes.handOver(task, 'cancelled', handover);
    }
    crew.interruptChores?.();
    for (const worker of roster.all()) {
      roster.dismiss(worker, 'shutdown');
      roster.killAfterGrace(worker);
    }
    if (wasRunning) hooks.shutDown();
    this.transitions--;
    this.pool.rebalance();
    return report;
  }

  /** Call this after anything that may allow termination. */
  tryTerminate(): void {
    const { workload, roster, outcomes, admission, hooks } = this.pool;
    if (this.state === RUNNING || this.state >= TIDYING || this.transitions > 0) return;
    if (workload.size > 0 || admission.waiting.size > 0 || !roster.isEmpty) return;
    if (outcomes.handovers > 0 || outcomes.onCallers.size > 0) return;
    this.state = TIDYING;
    roster.launcher.reportHeldFailure();
    roster.keepAlive.restart();
    hooks.tidy(() => {
      this.state = TERMINATED;
      releaseQueue(workload.queue);
      hooks.detachAll();
      for (const listener of this.terminationListeners) listener();
      this.terminationListeners.clear();
    });
  }

  /** False if the task's outcome was already decided. */
  private interrupt(task: Task): boolean {
    const { outcomes, hooks } = this.pool;
    const error = new CancellationError(`Pool "${this.pool.name}" was stopped while task "${task.name}" ran`);
    if (!outcomes.interrupt(task, 'cancelled', error, true)) return false;
    const handover: Handover | undefined = hooks.rescue(task, true);
    if (handover === undefined) outcomes.tell(task, error, true, undefined);
    else outcomes.afterHandover(handover, (outcome, safe) => outcomes.tell(task, outcome, safe, undefined));
    return true;
  }
}
