import { setImmediate, setTimeout } from 'node:timers';
import type { Link } from './link.js';

/** A thread that never runs out of tasks still lets its timers and sockets have a turn this often. */
const TURN_MS = 2;

/** Gives a thread's `now`, on the owner's clock. */
export function ownerClock(ownerOrigin: number): () => number {
  const { hrtime } = process;
  return () => {
    const time = hrtime();
    return time[0] * 1e3 + time[1] / 1e6 - ownerOrigin;
  };
}

/** All the ways in which a thread waits. None blocks its event loop. */
export class Pacer {
  readonly now: () => number;
  /** Whether a task has run since the event loop last had a turn. */
  ranInThisTurn = false;
  private readonly link: Link;
  private turnEndsAt = 0;
  private wake: (() => void) | undefined = undefined;

  constructor(link: Link, now: () => number) {
    this.link = link;
    this.now = now;
  }

  isTurnOver(now: number): boolean {
    return now > this.turnEndsAt;
  }

  nextTurn(): Promise<void> {
    return new Promise((resolve) => {
      setImmediate(() => {
        this.beginTurn();
        resolve();
      });
    });
  }

  /** For a thread whose ring is full. Nothing tells it when the owner has read on. */
  waitForRoom(): Promise<void> {
    return new Promise((resolve) => setTimeout(resolve, 1));
  }

  /** Ends when there may be a task, or mail. */
  async sleep(): Promise<void> {
    let waited = false;
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      this.link.sleep(() => {
        this.wake = undefined;
        resolve();
      });
      waited = this.wake !== undefined;
    });
    this.link.awake();
    if (waited) this.beginTurn();
  }

  /** Mail that comes at once is waited for by spinning. */
  waitForMail(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
      this.link.spinForMail();
    });
  }

  mailArrived(): void {
    const wake = this.wake;
    this.wake = undefined;
    wake?.();
  }

  private beginTurn(): void {
    this.turnEndsAt = this.now() + TURN_MS;
    this.ranInThisTurn = false;
  }
}
