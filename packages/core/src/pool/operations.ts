import type { Clock, Timer } from '../platform/clock.js';
import { soon } from '../platform/event-loop.js';
import { ensureStack } from '../platform/stack.js';

export interface FollowUps {
  /** Inside each operation, last: does what the change has made possible, such as publishing from the queue. */
  rebalance(): void;
  /** After each operation and its notifications: does what needs users' code, such as starting a closure. */
  settle(): void;
  /** Whether a timer on behalf of accepted work keeps the process alive. */
  keepsProcessAlive(): boolean;
}

/**
 * Every change to a pool is made inside an operation, and operations never nest. Hooks and other code of the user's do
 * not run inside one: they are queued with `later`, and called in order once it has ended. So they may throw or call
 * the pool, and always find it whole.
 *
 * A queue's methods and a thread factory's do run inside. What they ask of the pool waits until the operation has
 * ended or, if it needs an answer at once, is refused.
 */
export class Operations {
  readonly clock: Clock;
  isOpen = false;
  /** Notifications, of which the first `delivered` have been. */
  private readonly pending: (() => void)[] = [];
  private delivered = 0;
  private readonly followUps: FollowUps;

  constructor(clock: Clock, followUps: FollowUps) {
    this.clock = clock;
    this.followUps = followUps;
  }

  get isNotifying(): boolean {
    return this.delivered > 0;
  }

  get isIdle(): boolean {
    return !this.isOpen && this.pending.length === 0;
  }

  get hasNotifications(): boolean {
    return this.pending.length > 0;
  }

  /** For a call of the user's, which may come with little stack left. */
  run<Result>(change: () => Result): Result {
    if (this.isOpen)
      throw new TypeError("A pool cannot be changed from inside its queue's or its thread factory's methods");
    ensureStack();
    return this.change(change, undefined);
  }

  /** `run` for a change with no answer, which can therefore wait. */
  post(change: () => void): void {
    if (this.isOpen) this.later(() => this.run(change));
    else this.run(change);
  }

  /** For a caller that the event loop has called, or whose every step survives a stack overflow. */
  change<Argument, Result>(change: (argument: Argument) => Result, argument: Argument): Result {
    const result = this.enclose(change, argument);
    this.finish();
    return result;
  }

  /** `change` for one that makes nothing else possible, and so needs no follow-ups. */
  changeAlone<Argument>(change: (argument: Argument) => void, argument: Argument): void {
    this.isOpen = true;
    try {
      change(argument);
    } finally {
      this.isOpen = false;
    }
    if (this.pending.length > 0) this.finish();
  }

  /** For a question that needs the pool brought up to date. No hook runs inside the call. */
  runQuietly(change: () => void): void {
    ensureStack();
    soon(this.finish);
    this.enclose(change, undefined);
  }

  /** Queues a notification. Outside an operation, it is delivered at once, unless others are before it. */
  later(notification: () => void): void {
    this.pending.push(notification);
    if (!this.isOpen && !this.isNotifying) this.finish();
  }

  /** A timer on behalf of accepted work, whose callback is an operation. */
  setTimer(change: () => void, delayMs: number, keepsProcessAlive = this.followUps.keepsProcessAlive()): Timer {
    return this.clock.setTimer(() => this.change(change, undefined), delayMs, keepsProcessAlive);
  }

  private enclose<Argument, Result>(change: (argument: Argument) => Result, argument: Argument): Result {
    this.isOpen = true;
    try {
      const result = change(argument);
      this.followUps.rebalance();
      return result;
    } finally {
      this.isOpen = false;
    }
  }

  private readonly finish = (): void => {
    if (this.pending.length > 0 && this.delivered === 0) this.notify();
    this.followUps.settle();
  };

  private notify(): void {
    const { pending } = this;
    try {
      while (this.delivered < pending.length) pending[this.delivered++]!();
    } finally {
      pending.splice(0, this.delivered);
      this.delivered = 0;
    }
  }
}
