import type { Window } from '../channel/window.js';
import { systemClock } from '../platform/clock.js';
import { queueMicrotask } from '../platform/timers.js';
import type { Courier } from './courier.js';
import type { ThreadTask } from './thread-task.js';

/** Shares out tasks among the threads that have no shared memory, and takes back what was sent ahead (rule 10). */
export class Couriers {
  /** Of the threads that would take a task. */
  available: readonly Courier[] = [];
  private readonly window: Window<ThreadTask>;
  private readonly dispatch: () => void;

  constructor(window: Window<ThreadTask>, dispatch: () => void) {
    this.window = window;
    this.dispatch = dispatch;
  }

  supply(mayGoAhead: boolean): void {
    const share = mayGoAhead ? this.window.size / this.available.length : 0;
    for (const courier of this.available) courier.supply(share);
  }

  /** Opens again the tasks that were sent ahead and have not begun, which makes the window's claims true. */
  recall(): boolean {
    if (!this.available.some((courier) => courier.isAhead)) return false;
    const unbegun = this.available.flatMap((courier) => courier.recall());
    if (unbegun.length === 0) return false;
    this.window.reopen(unbegun);
    // Later, since the caller may be about to withdraw them.
    queueMicrotask(this.dispatch);
    return true;
  }

  /** Call this after a thread has reported and been supplied. No task may wait for one while another is free. */
  relieve(): void {
    const now = systemClock.now();
    const hasIdle = this.available.some(({ sent }) => sent.length === 0);
    if (this.available.some((courier) => (hasIdle && courier.sent.length > 1) || courier.isStalled(now))) this.recall();
  }
}
