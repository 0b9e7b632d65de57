import {
  ASLEEP,
  AWAKE,
  BLOCKED,
  distance,
  FIRST_SPINNER,
  HEAD,
  SLEEP_COUNT,
  SLEEP_STATE,
  SPINNER_COUNT,
  STANDBY_MS,
  STANDING_BY,
  TAIL,
  WAITING,
  YIELDING,
} from '../transport/layout.js';
import { Spinner } from '../transport/shared/spinner.js';

const SPIN_MS = 0.05;
/** Above this many tasks a millisecond, waking a thread for each would cost the owner more than the tasks do. */
const FLOOD_RATE = 4;
/** With this many tasks open, the threads that are awake are not keeping up. */
const BACKLOG = 512;
/** A blocked task looks at its own deadline this often, in case the owner is too busy to. */
const LONGEST_BLOCK_MS = 20;

export interface IdlerParts {
  readonly id: number;
  readonly window: Int32Array<SharedArrayBuffer>;
  readonly memory: Int32Array<SharedArrayBuffer>;
  now(): number;
  /** The `TAIL` of the window of its own slot, if it has one. */
  ownTail(): number | undefined;
  /** Whether a message or a reply has come since the thread last looked. With `tasksToo`, or a task. */
  hasNews(tasksToo: boolean): boolean;
  wake(): void;
}

/** How a thread that shares memory waits: it spins, stands by, sleeps or blocks (rule 7). */
export class Idler {
  /** Set while it stands by through a flood that the other threads keep up with. It then takes no task. */
  isStandingBy = false;
  private readonly parts: IdlerParts;
  private readonly window: Int32Array<SharedArrayBuffer>;
  private readonly memory: Int32Array<SharedArrayBuffer>;
  private readonly taskSpinner: Spinner;
  private readonly replySpinner: Spinner;
  private lastAskedAt = -Infinity;
  private lastTail = 0;
  /** A wait cannot be cancelled, so one that a message has cut short serves for the next sleep too. */
  private hasWait = false;

  constructor(parts: IdlerParts) {
    this.parts = parts;
    this.window = parts.window;
    this.memory = parts.memory;
    this.taskSpinner = new Spinner(() => parts.hasNews(true), parts.now, SPIN_MS);
    this.replySpinner = new Spinner(() => parts.hasNews(false), parts.now, SPIN_MS);
  }

  linger(wantsTask: boolean, mayBlock: boolean): boolean {
    if (!wantsTask) return this.spin(this.replySpinner);
    if (this.isStandingBy) return this.goOnStandingBy();
    return this.spin(this.taskSpinner) || (mayBlock && this.standBy());
  }

  sleep(wantsTask: boolean): void {
    const state = wantsTask ? ASLEEP : WAITING;
    if (!this.announce(state)) {
      this.parts.wake();
      return;
    }
    if (this.hasWait) return;
    const wait = Atomics.waitAsync(this.memory, SLEEP_STATE, state);
    if (!wait.async) {
      this.parts.wake();
      return;
    }
    this.hasWait = true;
    void wait.value.then(this.woken);
  }

  block(): void {
    if (this.spin(this.replySpinner)) return;
    if (this.announce(BLOCKED)) Atomics.wait(this.memory, SLEEP_STATE, BLOCKED, LONGEST_BLOCK_MS);
    this.awake();
    // An awaiting task may have blocked while the thread was asleep, and that sleep is now over.
    this.parts.wake();
  }

  yielding(): void {
    if (!this.isStandingBy) Atomics.store(this.memory, SLEEP_STATE, YIELDING);
  }

  awake(): void {
    if (this.isStandingBy && Atomics.load(this.memory, SLEEP_STATE) === STANDING_BY) return;
    this.isStandingBy = false;
    Atomics.store(this.memory, SLEEP_STATE, AWAKE);
  }

  private readonly woken = (): void => {
    this.hasWait = false;
    this.parts.wake();
  };

  /** More spinners than spare cores would take the owner's. */
  private spin(spinner: Spinner): boolean {
    const { window } = this;
    const { id } = this.parts;
    const count = window[SPINNER_COUNT]!;
    if (count === 0) return false;
    const index = FIRST_SPINNER + (id % count);
    if (Atomics.compareExchange(window, index, 0, id) !== 0) return false;
    const found = spinner.spin();
    window[index] = 0;
    return found;
  }

  private standBy(): boolean {
    if (!this.isFlooded()) return false;
    if (this.announce(STANDING_BY)) this.waitOutStandby();
    else this.awake();
    return true;
  }

  private goOnStandingBy(): true {
    if (this.isFlooded() && distance(this.window[HEAD]!, this.lastTail) < BACKLOG) this.waitOutStandby();
    else {
      this.isStandingBy = false;
      this.awake();
    }
    return true;
  }

  private waitOutStandby(): void {
    const wait = Atomics.wait(this.memory, SLEEP_STATE, STANDING_BY, this.window[STANDBY_MS]);
    // No other thread can run the tasks of its slot.
    this.isStandingBy = wait === 'timed-out' && this.parts.ownTail() === undefined;
    if (!this.isStandingBy) this.awake();
  }

  /** Whether tasks have come fast since it last asked. */
  private isFlooded(): boolean {
    const now = this.parts.now();
    const tail = Atomics.load(this.window, TAIL) + (this.parts.ownTail() ?? 0);
    const flooded = distance(this.lastTail, tail) > FLOOD_RATE * (now - this.lastAskedAt);
    this.lastAskedAt = now;
    this.lastTail = tail;
    return flooded;
  }

  /** Says first that it will wait, and only then takes the last look. False if that finds something. */
  private announce(state: number): boolean {
    const wantsTask = state === ASLEEP || state === STANDING_BY;
    Atomics.store(this.memory, SLEEP_STATE, state);
    if (wantsTask) Atomics.add(this.window, SLEEP_COUNT, 1);
    return !this.parts.hasNews(wantsTask);
  }
}
