import { performance } from 'node:perf_hooks';
import type { Executor } from '@threadwright/core';
import { RunTimes } from '../run-times.js';

/** Two running totals for one event loop. Only their increases mean anything. */
interface Reading {
  /** Time in which a task was in progress. */
  readonly heldMs: number;
  /** Time in which the loop was not waiting for events. */
  readonly activeMs: number;
}

/** Measures how long a pool's tasks run, and for what share of that time they compute. */
export class Profile {
  readonly times = new RunTimes();
  readonly end: () => void;
  private readonly pool: Executor;
  /** The run time of finished tasks, by the thread's id in the pool. */
  private readonly finishedMs = new Map<number, number>();
  private readonly readings = new Map<number, Reading>();
  private heldMs = 0;
  private activeMs = 0;

  constructor(pool: Executor) {
    this.pool = pool;
    this.end = pool.use({
      afterExecute: (_task, { thread, startedAt, endedAt }) => {
        if (thread === undefined || startedAt === undefined) return;
        this.times.add(endedAt - startedAt);
        this.finishedMs.set(thread.id, (this.finishedMs.get(thread.id) ?? 0) + endedAt - startedAt);
      },
    });
  }

  /** Undefined if no thread could be read twice while it had work. */
  get computeShare(): number | undefined {
    return this.heldMs > 0 && this.activeMs > 0 ? Math.min(1, this.activeMs / this.heldMs) : undefined;
  }

  read(): void {
    const threads = this.pool.threads().filter(({ state }) => state !== 'starting');
    const now = performance.now();
    if (!this.pool.hasThreads) {
      const heldMs = threads.reduce((total, { startedAt = now }) => total + now - startedAt, this.times.totalMs);
      this.note(0, { heldMs, activeMs: performance.eventLoopUtilization().active });
      return;
    }
    for (const { id, activeMs, startedAt = now } of threads) {
      // A thread that has stopped reads as 0.
      if (activeMs) this.note(id, { heldMs: (this.finishedMs.get(id) ?? 0) + now - startedAt, activeMs });
    }
  }

  private note(loop: number, reading: Reading): void {
    const previous = this.readings.get(loop) ?? reading;
    this.readings.set(loop, reading);
    // Without a task, what the loop did was not for the pool.
    if (reading.heldMs <= previous.heldMs) return;
    this.heldMs += reading.heldMs - previous.heldMs;
    this.activeMs += reading.activeMs - previous.activeMs;
  }
}
