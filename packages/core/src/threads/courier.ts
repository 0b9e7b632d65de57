import type { Permits } from '../api/thread-factory.js';
import { Claimer } from '../channel/claimer.js';
import { BY_MESSAGE, HAS_DEADLINES } from '../channel/layout.js';
import type { SentAhead } from '../channel/mail.js';
import type { Member } from './member.js';
import type { ThreadCrew } from './thread-crew.js';
import type { ThreadTask } from './thread-task.js';

/** Waiting for the owner adds little to a task that is longer than this. */
const QUICK_MS = 0.2;
/** After a recall or a slow task, so many quick ones in a row come before any is sent ahead again. */
const QUICK_STREAK = 16;
const MOST_AHEAD = 64;
const LARGEST_INPUT_BYTES = 16 * 1024;
/** A thread that has reported nothing for this long has met a slow task, and holds up those behind it. */
const STALLED_MS = 2;

function maySendAhead({ header, length, extras }: ThreadTask): boolean {
  return (header & (BY_MESSAGE | HAS_DEADLINES)) === 0 && length <= LARGEST_INPUT_BYTES && extras?.stream === undefined;
}

/**
 * Claims tasks for a thread without shared memory, and sends them (rule 9). While tasks are quick and many, it sends
 * some ahead, each with a permit that it can take back (rule 10).
 */
export class Courier {
  /** Claimed and not reported, oldest first. */
  readonly sent: ThreadTask[] = [];
  /** Whether some of those may not have begun. */
  isAhead = false;
  private readonly crew: ThreadCrew;
  private readonly member: Member;
  private readonly claimer: Claimer;
  private readonly permits: Permits | undefined;
  private mayGrant = true;
  private quickStreak = 0;
  /** The thread would spend new permits on recalled tasks, until it has answered a task that was sent alone. */
  private holdsRecalled = false;

  constructor(crew: ThreadCrew, member: Member) {
    this.crew = crew;
    this.member = member;
    this.claimer = new Claimer(crew.window.words.buffer, member.id);
    this.permits = member.connection.thread.permits;
  }

  /** Gives the thread what it has room for. `share` is how many of the published tasks would be its own. */
  supply(share: number): void {
    const { sent, claimer } = this;
    const depth = Math.min(MOST_AHEAD, share >> 1);
    const mayGoAhead = this.quickStreak >= QUICK_STREAK && (this.isAhead || sent.length === 0);
    if (mayGoAhead && depth >= 4 && sent.length <= depth >> 1) this.sendAhead(depth - sent.length);
    while (sent.length === 0 && claimer.peek()) {
      if (!claimer.claim()) continue;
      sent.push(this.crew.window.at(claimer.position));
      this.holdsRecalled = false;
      this.member.assign(sent[0]!);
    }
  }

  /** Call this when the oldest task has ended. */
  ended(taskMs: number): void {
    this.sent.shift();
    if (this.sent.length === 0) this.isAhead = false;
    this.quickStreak = taskMs < QUICK_MS && !this.holdsRecalled ? this.quickStreak + 1 : 0;
  }

  /** A thread reports each task before it begins the next. Ask after a recall. */
  hasReported(task: ThreadTask): boolean {
    return this.sent.indexOf(task) < this.sent.length - 1;
  }

  isStalled(now: number): boolean {
    return this.isAhead && this.sent.length > 1 && now - this.member.claimedAt > STALLED_MS;
  }

  /** Returns the tasks that the thread has not begun, and now never will. */
  recall(): ThreadTask[] {
    if (!this.isAhead) return [];
    this.isAhead = false;
    const unbegun = this.sent.splice(this.sent.length - this.permits!.revoke());
    this.quickStreak = 0;
    this.holdsRecalled = true;
    // The claim that was last noted is of the oldest.
    if (this.sent.length > 1) this.member.noteClaim();
    return unbegun;
  }

  private sendAhead(most: number): void {
    const { claimer, permits, sent } = this;
    const { window, inputs } = this.crew;
    if (permits === undefined || !this.mayGrant) return;
    const tasks: SentAhead[] = [];
    while (tasks.length < most && claimer.peek() && maySendAhead(window.at(claimer.position))) {
      if (!claimer.claim()) continue;
      const task = window.at(claimer.position);
      sent.push(task);
      tasks.push([task.position, task.header, inputs.packedOf(task).bytes]);
    }
    if (tasks.length === 0) return;
    if (!this.isAhead) this.member.noteClaim();
    if (permits.grant(tasks.length)) {
      this.isAhead = true;
      this.member.connection.send({ type: 'ahead', tasks });
    } else {
      this.mayGrant = false;
      window.reopen(sent.splice(-tasks.length));
    }
  }
}
