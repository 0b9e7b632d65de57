import { afterPromiseJobs, type TimeSlice } from '../platform/event-loop.js';
import { setTimeout } from '../platform/timers.js';
import { NAME_SHIFT } from '../transport/protocol.js';
import type { Link } from './link.js';
import type { Places } from './places.js';
import type { Requests } from './requests.js';
import type { Runs } from './runs.js';
import type { TaskTable } from './task-table.js';

/**
 * Which tasks the thread would begin. `'own'` are those that are assigned to it. `'awaited'` adds any that its paused
 * tasks may be waiting for.
 */
export type Appetite = 'none' | 'own' | 'awaited' | 'all';

export interface TaskLoopParts {
  readonly link: Link;
  readonly places: Places;
  readonly requests: Requests;
  readonly runs: Runs;
  readonly table: TaskTable;
  readonly timeSlice: TimeSlice;
  readonly sharesThread: boolean;
  /** Called whenever the loop has woken. It may start other work, and says what the loop may do now. */
  review(): Appetite;
  /** Called as each task begins. */
  readonly beginning: (() => void) | undefined;
}

/** Finds and begins tasks for as long as there are any, and waits in the cheapest way in between. */
export class TaskLoop {
  private readonly parts: TaskLoopParts;
  private state: 'waiting' | 'due' | 'working' = 'waiting';
  private hasNews = false;
  /** Whether a task has run since the event loop last had a turn. */
  private ranInThisTurn = false;
  /** Whether it has let the event loop go since it last worked. */
  private hasSlept = true;
  private hasTimer = false;
  private readonly workAfterJobs = afterPromiseJobs(() => this.work());

  constructor(parts: TaskLoopParts) {
    this.parts = parts;
  }

  /** Call this when there may be something to do. It works once the tasks' own promise jobs have run. */
  wake(): void {
    this.hasNews = true;
    if (this.state !== 'waiting') return;
    this.state = 'due';
    this.workAfterJobs();
  }

  /** Like `wake`, after code of the user's has run, which may have left a rejection. */
  wakeAfterRun(): void {
    this.ranInThisTurn = true;
    this.hasSlept = false;
    this.wake();
  }

  /** The hot loop. It returns once it has arranged to be called again. */
  private work(): void {
    const { link, places, runs, table, timeSlice, sharesThread } = this.parts;
    this.state = 'working';
    this.hasNews = false;
    link.awake();
    const appetite = this.parts.review();
    if (places.update(appetite !== 'none')) {
      this.again();
      return;
    }
    for (;;) {
      const isBeside = places.open.size > 0;
      const assigned = appetite === 'none' ? undefined : link.assigned[0];
      const wantsTask = appetite === 'all' && !isBeside ? !link.awaitsInput : this.wantsTask(appetite);
      const ticket = assigned?.ticket ?? (wantsTask ? link.peek(isBeside) : undefined);
      // Rule 6: messages are read after the task is seen and before it is claimed.
      link.poll();
      if (this.hasNews) {
        this.again();
        return;
      }
      const now = timeSlice.now();
      if (this.hasSlept) this.beginTurn();
      else if (timeSlice.isOver(now)) {
        this.nextTurn();
        return;
      }
      if (ticket === undefined) {
        if (this.linger(wantsTask, isBeside)) continue;
        this.sleep(wantsTask);
        return;
      }
      const task = table.byNumber(ticket.header >> NAME_SHIFT);
      // Node finds an unhandled rejection only between turns. An earlier task's must not fail this one.
      if (task.isAsync !== false && this.ranInThisTurn) {
        this.nextTurn();
        return;
      }
      if (!link.hasRoom()) {
        this.retry(1);
        return;
      }
      if (isBeside) {
        const deferMs = assigned === undefined && places.load > 0 ? link.deferMs(places.load, now) : 0;
        if (deferMs > 0) {
          this.retry(deferMs > 2 && deferMs < 24 ? 1 : 0);
          return;
        }
        runs.announceLatest();
      }
      if (assigned !== undefined) link.begins(link.assigned.shift()!.ticket.runId, now);
      else if (!link.claim(now)) continue;
      link.showLoad(sharesThread ? places.load + 1 : undefined);
      this.ranInThisTurn = true;
      this.parts.beginning?.();
      // What an assigned task has put off, such as a broadcast or the order to retire, comes next.
      if (runs.begin(task, ticket, now, assigned?.input) || assigned !== undefined || this.hasNews) {
        this.again();
        return;
      }
    }
  }

  private wantsTask(appetite: Appetite): boolean {
    const { link, places } = this.parts;
    const isAwaited = appetite === 'awaited' && places.heldCount === 0 && places.pausedCount > 0;
    return (appetite === 'all' || isAwaited) && !link.awaitsInput && places.hasFreePlace();
  }

  /** A thread whose tasks only await I/O has nothing to spin for. */
  private linger(wantsTask: boolean, isBeside: boolean): boolean {
    const { link, places, requests, sharesThread } = this.parts;
    const expectsReply = requests.isWaiting || link.awaitsInput || places.unseenPauses > 0;
    if (link.awaitsInput && !isBeside) {
      link.block!();
      return true;
    }
    return (wantsTask || expectsReply) && link.linger(wantsTask, !isBeside && !sharesThread);
  }

  private sleep(wantsTask: boolean): void {
    const { link, places } = this.parts;
    link.showLoad(wantsTask ? places.load : undefined);
    this.state = 'waiting';
    link.sleep(wantsTask);
    this.hasSlept = this.state === 'waiting';
  }

  private again(): void {
    this.state = 'due';
    this.workAfterJobs();
  }

  private nextTurn(): void {
    this.state = 'due';
    this.parts.link.yielding();
    this.parts.timeSlice.yieldThen(this.afterTurn);
  }

  /** For a wait that nothing announces the end of. */
  private retry(delayMs: number): void {
    if (delayMs === 0) {
      this.nextTurn();
      return;
    }
    this.state = 'waiting';
    this.hasSlept = true;
    this.parts.link.yielding();
    if (!this.hasTimer) setTimeout(this.afterTimer, delayMs);
    this.hasTimer = true;
  }

  private readonly afterTimer = (): void => {
    this.hasTimer = false;
    this.wake();
  };

  private readonly afterTurn = (): void => {
    this.ranInThisTurn = false;
    this.work();
  };

  private beginTurn(): void {
    this.hasSlept = false;
    this.ranInThisTurn = false;
    this.parts.timeSlice.begin();
  }
}
