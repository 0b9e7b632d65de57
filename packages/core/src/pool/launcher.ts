import type { Timer } from '../platform/clock.js';
import type { Backend } from './backend.js';
import type { Operations } from './operations.js';
import { PAUSED } from './task.js';
import type { Worker } from './worker.js';

const FIRST_BACK_OFF_MS = 50;
const LONGEST_BACK_OFF_MS = 1000;

/**
 * Starts threads: all at once while starts succeed, and one at a time, with back-off, after one has failed. A thread
 * starts only once the last one in its slot has exited, so that no more than the maximum are alive.
 */
export class Launcher {
  readonly delayed = new Set<Worker>();
  readonly starting = new Set<Worker>();
  /** By slot, the thread that was last started there, until it exits or is given up on. */
  private readonly occupants = new Map<number, Worker>();
  private readonly backend: Pick<Backend, 'start' | 'tasksOf'>;
  private readonly operations: Operations;
  private backOffMs = 0;
  private notBefore = 0;
  private timer: Timer | undefined = undefined;

  constructor(backend: Pick<Backend, 'start' | 'tasksOf'>, operations: Operations) {
    this.backend = backend;
    this.operations = operations;
  }

  /** How many threads are not ready yet. */
  get pendingCount(): number {
    return this.delayed.size + this.starting.size;
  }

  /** Starts the delayed threads that may start now. */
  proceed(): void {
    for (const worker of this.delayed) {
      if (!this.isSlotFree(worker.slot)) continue;
      if (this.backOffMs > 0 && (this.starting.size > 0 || this.waitsOutBackOff())) return;
      this.delayed.delete(worker);
      this.starting.add(worker);
      this.occupants.set(worker.slot, worker);
      worker.state = 'starting';
      this.backend.start(worker);
    }
  }

  succeeded(worker: Worker): void {
    this.backOffMs = 0;
    this.forget(worker);
  }

  failed(): void {
    const now = this.operations.clock.now();
    // Threads that were started together and fail together are one attempt.
    if (now >= this.notBefore) this.backOffMs = Math.min(LONGEST_BACK_OFF_MS, this.backOffMs * 2);
    this.backOffMs ||= FIRST_BACK_OFF_MS;
    this.notBefore = now + this.backOffMs;
  }

  /** Call this when a thread is no longer wanted, or gone. */
  forget(worker: Worker): void {
    this.delayed.delete(worker);
    this.starting.delete(worker);
    if (this.delayed.size === 0) this.stopTimer();
  }

  freeSlot(worker: Worker): void {
    if (this.occupants.get(worker.slot) === worker) this.occupants.delete(worker.slot);
  }

  /** A leaving thread with a paused task may be waiting for work that only its replacement can do. */
  private isSlotFree(slot: number): boolean {
    const occupant = this.occupants.get(slot);
    return occupant === undefined || this.backend.tasksOf(occupant).some((task) => task.state === PAUSED);
  }

  private waitsOutBackOff(): boolean {
    const waitMs = this.notBefore - this.operations.clock.now();
    // Every operation ends with `proceed`, so the timer has nothing to do but to be one.
    if (waitMs > 0) this.timer ??= this.operations.setTimer(() => this.stopTimer(), waitMs);
    return waitMs > 0;
  }

  private stopTimer(): void {
    this.timer?.cancel();
    this.timer = undefined;
  }
}
