import { systemClock, timeSlice } from '../../platform/clock.js';
import { afterPromiseJobs } from '../../platform/event-loop.js';
import type { Operations } from '../../pool/operations.js';
import { ALWAYS, WAKE_OWNER_BELOW } from '../layout.js';
import type { Windows } from '../windows.js';
import type { Collector } from './collector.js';
import { Spinner } from './spinner.js';
import type { Waker } from './waker.js';

/** Small batches let callers submit again while the threads still have work, and bound a turn of the event loop. */
const BATCH_BYTES = 64 * 1024;
const SPIN_MS = 0.03;
/** With every core taken, spinning for tasks longer than this only slows the threads. */
const SHORT_TASK_MS = 0.005;
/**
 * While many tasks are open, results wait so that one waking serves several: for this share of the time that a task
 * spends in the queue anyway, from a millisecond up to the limit.
 */
const BATCHING_SHARE = 1 / 4;
const LONGEST_BATCHING_MS = 4;

/**
 * Brings records in while tasks are out: by polling between promise jobs, by a short spin, or by sleeping until a thread
 * wakes it (rule 8).
 */
export class Poller {
  /** `'polling'` means that a poll is on its way. */
  state: 'resting' | 'polling' | 'sleeping' = 'resting';
  /** A caller that got its result by a spin usually submits again at once, so the pool is not idle until a poll says so. */
  expectsMore = false;
  private readonly windows: Windows;
  private readonly collector: Collector;
  private readonly waker: Waker;
  private readonly operations: Pick<Operations, 'change'>;
  private readonly words: Int32Array<SharedArrayBuffer>;
  private readonly spinner: Spinner;
  private readonly pollAfterJobs = afterPromiseJobs(() => this.poll());
  /** A timer that is left over serves for the next sleep, since one for each would cost as much as several tasks. */
  private hasBatchTimer = false;
  /** A wait cannot be cancelled, so one that is left over serves for the next sleep too. */
  private hasWait = false;
  private hadResults = false;

  constructor(windows: Windows, collector: Collector, waker: Waker, operations: Pick<Operations, 'change'>) {
    this.windows = windows;
    this.collector = collector;
    this.waker = waker;
    this.operations = operations;
    this.words = windows.common.words;
    this.spinner = new Spinner(() => collector.hasRecords(), systemClock.now, SPIN_MS);
  }

  /** Makes sure that a poll comes soon. */
  wake(): void {
    if (this.state === 'polling') return;
    this.pollAfterJobs();
    if (this.state === 'sleeping') this.stopSleeping();
    this.state = 'polling';
  }

  /** Call this when no task is out. A wait that is left over would keep the pool from being collected. */
  release(): void {
    if (this.state === 'sleeping') this.stopSleeping();
    if (this.hasWait) Atomics.notify(this.words, WAKE_OWNER_BELOW);
  }

  private readonly poll = (): void => {
    const { size } = this.windows;
    if (size === 0) this.rest();
    else if (!this.collector.hasRecords() && !this.spin(size)) this.sleep(size);
    else if (timeSlice.isOver()) timeSlice.yieldThen(this.poll);
    else this.collect();
  };

  private rest(): void {
    this.state = 'resting';
    if (!this.expectsMore) return;
    this.expectsMore = false;
    // What follows an operation lets the process go.
    this.operations.change(() => {}, undefined);
  }

  private collect(): void {
    this.hadResults = true;
    try {
      this.operations.change(this.collectBatch, undefined);
    } finally {
      if (this.windows.size === 0 && !this.expectsMore) this.state = 'resting';
      else this.pollAfterJobs();
    }
  }

  private readonly collectBatch = (): void => void this.collector.collect(BATCH_BYTES);

  private spin(size: number): boolean {
    const { threadCount, cores } = this.waker;
    if (threadCount === 0 || cores === 1) return false;
    if (this.collector.lastTaskMs >= SHORT_TASK_MS && Math.min(size, threadCount) >= cores) return false;
    this.waker.rouse(Math.min(size, cores - 1));
    this.expectsMore = this.spinner.spin();
    return this.expectsMore;
  }

  private sleep(size: number): void {
    const { collector, waker, words } = this;
    const { lastTaskMs } = collector;
    const { threadCount } = waker;
    const open = size - threadCount;
    const batches = this.hadResults && threadCount > 0 && open >= 4 * threadCount;
    const threshold = batches ? open >> 1 : ALWAYS;
    this.hadResults = this.expectsMore = false;
    this.state = 'sleeping';
    // More threads than cores only slow short tasks down. If no result follows, the next sleep wakes them all.
    waker.rouse(batches && lastTaskMs < SHORT_TASK_MS ? waker.cores : size);
    if (batches && !this.hasBatchTimer) {
      const delayMs = Math.min(LONGEST_BATCHING_MS, (BATCHING_SHARE * open * lastTaskMs) / threadCount);
      systemClock.setTimer(this.endBatching, delayMs, false);
      this.hasBatchTimer = true;
    }
    // Rule 8: ask to be woken first, and only then take the last look.
    Atomics.store(words, WAKE_OWNER_BELOW, threshold);
    if (collector.hasRecords()) this.wake();
    else if (!this.hasWait) {
      const wait = Atomics.waitAsync(words, WAKE_OWNER_BELOW, threshold);
      this.hasWait = wait.async;
      if (wait.async) void wait.value.then(this.woken);
      else this.wake();
    }
  }

  private readonly woken = (): void => {
    this.hasWait = false;
    this.awake();
  };

  private readonly endBatching = (): void => {
    this.hasBatchTimer = false;
    this.awake();
  };

  private readonly awake = (): void => {
    if (this.state !== 'sleeping') return;
    this.stopSleeping();
    this.state = 'polling';
    timeSlice.begin();
    this.poll();
  };

  private stopSleeping(): void {
    this.state = 'resting';
    Atomics.store(this.words, WAKE_OWNER_BELOW, 0);
  }
}
