import { BELL, RING_ALWAYS } from '../channel/layout.js';
import { Spinner } from '../channel/spinner.js';
import { systemClock } from '../platform/clock.js';
import { nextTick, setImmediate } from '../platform/timers.js';
import type { Timer } from '../pool/crew.js';
import type { ThreadCrew } from './thread-crew.js';

/** After this long without a turn of the event loop, the pump waits for one. A batch may run on past it. */
const TURN_MS = 1;
/** Small batches let callers submit again while the threads still have work, and bound a turn. */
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
/** A thread that was woken for a task may be busy with a timer of the user's. After this long, the others are too. */
const WAKE_OTHERS_MS = 100;

const resolved = Promise.resolve();

/**
 * Brings results in on the owner's thread while tasks are out: by polling between promise jobs, by a short spin, or by
 * sleeping until a thread rings (rule 8). While it is active it holds the pool, and the process unless it is a daemon.
 */
export class Pump {
  /** Whether a poll is coming, or will when there is a result. */
  active = false;
  private readonly crew: ThreadCrew;
  private readonly words: Int32Array<SharedArrayBuffer>;
  private readonly spinner: Spinner;
  /** Set while it sleeps. */
  private timer: Timer | undefined = undefined;
  private waiting = false;
  private hadResults = false;
  private turnEndsAt: number | undefined = undefined;
  private pollsNextTurn = false;
  private chained: 'no' | 'unknown' | 'yes' = 'no';

  constructor(crew: ThreadCrew) {
    this.crew = crew;
    this.words = crew.window.words;
    this.spinner = new Spinner(() => crew.collector.hasRecords(), systemClock.now, SPIN_MS);
  }

  /** Makes sure that a poll comes soon. */
  wake(): void {
    if (this.timer !== undefined) this.stopSleeping();
    else if (this.active) return;
    this.active = true;
    this.pollAfterJobs();
  }

  /** False once promise jobs have used up the turn. One long synchronous run holds the event loop anyway. */
  mayCollect(): boolean {
    const over = this.isTurnOver();
    if (this.chained === 'no') {
      this.chained = 'unknown';
      void resolved.then(this.noteChain);
    }
    return !over || this.chained !== 'yes';
  }

  private readonly noteChain = (): void => {
    this.chained = 'yes';
  };

  /** A tick that is queued from a promise job runs once every job has, so callers have had their say by then. */
  private pollAfterJobs(): void {
    void resolved.then(this.queuePoll);
  }

  private readonly queuePoll = (): void => nextTick(this.poll);

  private readonly poll = (): void => {
    const { collector, window } = this.crew;
    if (window.size === 0) this.rest();
    else if (this.isTurnOver()) this.pollsNextTurn = true;
    else if (collector.collect(BATCH_BYTES) || (this.spin() && collector.collect(BATCH_BYTES))) {
      this.hadResults = true;
      this.pollAfterJobs();
    } else this.sleep();
  };

  private isTurnOver(): boolean {
    const now = systemClock.now();
    if (this.turnEndsAt !== undefined) return now > this.turnEndsAt;
    this.turnEndsAt = now + TURN_MS;
    setImmediate(this.beginTurn);
    return false;
  }

  private readonly beginTurn = (): void => {
    this.turnEndsAt = undefined;
    this.chained = 'no';
    if (!this.pollsNextTurn) return;
    this.pollsNextTurn = false;
    this.poll();
  };

  private spin(): boolean {
    const { dispatcher, window, lastTaskMs } = this.crew;
    const { sharedCount, cores } = dispatcher;
    if (sharedCount === 0 || cores === 1) return false;
    if (lastTaskMs >= SHORT_TASK_MS && Math.min(window.size, sharedCount) >= cores) return false;
    dispatcher.rouse(Math.min(window.size, cores - 1));
    return this.spinner.spin();
  }

  private sleep(): void {
    const { collector, dispatcher, window, daemon, lastTaskMs } = this.crew;
    const open = window.size - dispatcher.sharedCount;
    const batches = this.hadResults && dispatcher.sharedCount > 0 && open >= 4 * dispatcher.sharedCount;
    const bell = batches ? open >> 1 : RING_ALWAYS;
    this.hadResults = false;
    // More threads than cores only slow short tasks down. If no result follows, the next sleep wakes them all.
    dispatcher.rouse(batches && lastTaskMs < SHORT_TASK_MS ? dispatcher.cores : window.size);
    this.timer = systemClock.setTimer(
      batches ? this.awake : this.wakeOthers,
      batches
        ? Math.min(LONGEST_BATCHING_MS, (BATCHING_SHARE * open * lastTaskMs) / dispatcher.sharedCount)
        : WAKE_OTHERS_MS,
      !daemon,
    );
    // Rule 8: ask to be rung first, and only then take the last look.
    Atomics.store(this.words, BELL, bell);
    if (collector.hasRecords()) this.wake();
    else if (!this.waiting) {
      const wait = Atomics.waitAsync(this.words, BELL, bell);
      this.waiting = wait.async;
      if (wait.async) void wait.value.then(this.rung);
      else this.wake();
    }
  }

  private readonly rung = (): void => {
    this.waiting = false;
    this.awake();
  };

  private readonly wakeOthers = (): void => {
    if (this.crew.window.hasOpenTask()) this.crew.dispatcher.rouse(Infinity);
    this.awake();
  };

  private readonly awake = (): void => {
    if (this.timer === undefined) return;
    this.stopSleeping();
    this.poll();
  };

  private stopSleeping(): void {
    this.timer!.cancel();
    this.timer = undefined;
    Atomics.store(this.words, BELL, 0);
  }

  private rest(): void {
    this.active = false;
    // A pending wait would keep the pool from being collected.
    if (this.waiting) Atomics.notify(this.words, BELL);
  }
}
