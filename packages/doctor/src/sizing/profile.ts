import { availableParallelism } from 'node:os';
import { performance } from 'node:perf_hooks';
import type { Executor, RunningTask } from '@threadwright/core';
import { RunTimes } from '../run-times.js';
import { type CpuTimes, readCpuTimes } from './cpu-times.js';

/** Threads count from 1, so this is free for the loop on which closures run. */
const OWNER_LOOP = 0;

/** Running totals for one event loop. Only their increases mean anything. */
interface Reading {
  readonly at: number;
  /** The run times of its tasks, added up. */
  readonly runMs: number;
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
  /** Of the tasks that succeeded, since one that fails has seldom done its work. A subtask is part of its parent. */
  readonly times = new RunTimes();
  failures = 0;
  readonly end: () => void;
  private readonly pool: Executor;
  /** The run time of finished tasks, by the id of their event loop. */
  private readonly finishedMs = new Map<number, number>();
  private readonly readings = new Map<number, Reading>();
  private readonly cpuReadings = new Map<string, CpuTimes>();
  /** How many tasks at once can hold a place on one event loop. */
  private readonly places: number;
  /** Includes subtasks. */
  private succeededMs = 0;
  private runMs = 0;
  /** `runMs`, less the time in which a task that waited for its subtasks had lent its place to another. */
  private heldMs = 0;
  private activeMs: number | undefined = undefined;
  private onCpuMs = 0;
  private readyMs = 0;

  constructor(pool: Executor) {
    this.pool = pool;
    this.places = pool.hasThreads ? pool.stats().tasksPerThread : Infinity;
    this.end = pool.use({
      afterExecute: ({ parent }, { status, thread, startedAt, endedAt }) => {
        if (thread === undefined || startedAt === undefined) return;
        if (status === 'fulfilled') this.succeededMs += endedAt - startedAt;
        if (status === 'fulfilled' && parent === undefined) this.times.add(endedAt - startedAt);
        if (status === 'failed' && parent === undefined) this.failures++;
        const loop = pool.hasThreads ? thread.id : OWNER_LOOP;
        this.finishedMs.set(loop, (this.finishedMs.get(loop) ?? 0) + endedAt - startedAt);
      },
    });
  }

  /** How long the mean task and its subtasks held a place. */
  get meanMs(): number {
    return (this.succeededMs / this.times.count) * (this.runMs === 0 ? 1 : this.heldMs / this.runMs);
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
      this.note(
        OWNER_LOOP,
        now,
        threads.flatMap(({ tasks }) => tasks),
        performance.eventLoopUtilization().active,
      );
      return;
    }
    for (const { id, activeMs, tasks } of threads) {
      // A thread that has stopped reads as 0.
      if (activeMs !== 0) this.note(id, now, tasks, activeMs);
    }
  }

  private note(loop: number, at: number, running: readonly RunningTask[], activeMs: number | undefined): void {
    const runMs = running.reduce((total, { startedAt }) => total + at - startedAt, this.finishedMs.get(loop) ?? 0);
    const reading = { at, runMs, activeMs };
    const previous = this.readings.get(loop) ?? reading;
    this.readings.set(loop, reading);
    // Without a task, what the loop did was not for the pool.
    if (runMs <= previous.runMs) return;
    this.runMs += runMs - previous.runMs;
    this.heldMs += Math.min(runMs - previous.runMs, this.places * (at - previous.at));
    if (activeMs !== undefined) this.activeMs = (this.activeMs ?? 0) + activeMs - (previous.activeMs ?? activeMs);
  }
}
