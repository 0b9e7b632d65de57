import { availableParallelism } from 'node:os';
import { performance } from 'node:perf_hooks';
import type { Executor } from '@threadwright/core';
import { RunTimes } from '../run-times.js';
import { type CpuTimes, readCpuTimes } from './cpu-times.js';

/** Threads count from 1, so this is free for the loop on which closures run. */
const OWNER_LOOP = 0;

/** Two running totals for one event loop. Only their increases mean anything. */
interface Reading {
  /** Time in which a task was in progress. */
  readonly heldMs: number;
  /** Time in which the loop was not waiting for events. Undefined if its thread factory cannot tell. */
  readonly activeMs: number | undefined;
}

/** Parts of the tasks' run time, which add up to 1. */
export interface Shares {
  readonly compute: number;
  /** Ready to compute, with no CPU free. More threads only add to it. */
  readonly cpuWait: number;
  /** Undefined if it could not be told from computing. */
  readonly wait: number | undefined;
}

/** Measures how long a pool's tasks run, and how they spend that time. */
export class Profile {
  /** Of the tasks that succeeded, since one that fails has seldom done its work. */
  readonly times = new RunTimes();
  failures = 0;
  readonly end: () => void;
  private readonly pool: Executor;
  /** The run time of finished tasks, by the id of their event loop. */
  private readonly finishedMs = new Map<number, number>();
  private readonly readings = new Map<number, Reading>();
  private readonly cpuReadings = new Map<string, CpuTimes>();
  private heldMs = 0;
  private activeMs: number | undefined = undefined;
  private onCpuMs = 0;
  private readyMs = 0;

  constructor(pool: Executor) {
    this.pool = pool;
    this.end = pool.use({
      afterExecute: (_task, { status, thread, startedAt, endedAt }) => {
        if (thread === undefined || startedAt === undefined) return;
        if (status === 'fulfilled') this.times.add(endedAt - startedAt);
        if (status === 'failed') this.failures++;
        const loop = pool.hasThreads ? thread.id : OWNER_LOOP;
        this.finishedMs.set(loop, (this.finishedMs.get(loop) ?? 0) + endedAt - startedAt);
      },
    });
  }

  shares(elapsedMs: number): Shares {
    const { heldMs, onCpuMs, readyMs } = this;
    if (heldMs === 0) return { compute: 1, cpuWait: 0, wait: undefined };
    const activeMs = Math.min(heldMs, this.activeMs ?? heldMs);
    // The scheduler's figures may include work that is not the pool's, which the loops' own figures leave out.
    const busyMs = onCpuMs > 0 ? Math.min(activeMs, onCpuMs + readyMs) : activeMs;
    // Without them, all that is known is how much the CPUs can have done.
    const computeMs =
      onCpuMs > 0 ? (busyMs * onCpuMs) / (onCpuMs + readyMs) : Math.min(busyMs, elapsedMs * availableParallelism());
    return {
      compute: computeMs / heldMs,
      cpuWait: Math.max(0, busyMs - computeMs) / heldMs,
      wait: onCpuMs > 0 || this.activeMs !== undefined ? 1 - busyMs / heldMs : undefined,
    };
  }

  read(): void {
    for (const [key, times] of readCpuTimes(this.pool)) {
      const previous = this.cpuReadings.get(key) ?? times;
      this.cpuReadings.set(key, times);
      this.onCpuMs += times.onCpuMs - previous.onCpuMs;
      this.readyMs += times.readyMs - previous.readyMs;
    }
    const threads = this.pool.threads().filter(({ state }) => state !== 'starting');
    const now = performance.now();
    if (!this.pool.hasThreads) {
      const runningMs = threads.reduce((total, { startedAt = now }) => total + now - startedAt, 0);
      this.note(OWNER_LOOP, runningMs, performance.eventLoopUtilization().active);
      return;
    }
    for (const { id, activeMs, startedAt = now } of threads) {
      // A thread that has stopped reads as 0.
      if (activeMs !== 0) this.note(id, now - startedAt, activeMs);
    }
  }

  private note(loop: number, runningMs: number, activeMs: number | undefined): void {
    const reading = { heldMs: (this.finishedMs.get(loop) ?? 0) + runningMs, activeMs };
    const previous = this.readings.get(loop) ?? reading;
    this.readings.set(loop, reading);
    // Without a task, what the loop did was not for the pool.
    if (reading.heldMs <= previous.heldMs) return;
    this.heldMs += reading.heldMs - previous.heldMs;
    if (activeMs !== undefined) this.activeMs = (this.activeMs ?? 0) + activeMs - (previous.activeMs ?? activeMs);
  }
}
