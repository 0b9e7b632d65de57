import {
  ASLEEP,
  AWAKE,
  DOZE_MS,
  DOZING,
  distance,
  FIRST_SEAT,
  HEAD,
  SEAT_COUNT,
  SLEEP_COUNT,
  SLEEP_STATE,
  TAIL,
} from '../channel/layout.js';
import { Spinner } from '../channel/spinner.js';

export const SPIN_MS = 0.05;
/** Above this many tasks a millisecond, waking a thread for each would cost the owner more than the tasks do. */
const FLOOD_RATE = 4;
/** With this many tasks open, the threads that are awake are not keeping up. */
const BACKLOG = 512;

/** How a thread that shares memory waits for a task: it spins, dozes or sleeps (rule 7). */
export class Idler {
  /** Set while it dozes on through a flood that the other threads keep up with. It then takes no task. */
  standingBy = false;
  private readonly id: number;
  private readonly window: Int32Array<SharedArrayBuffer>;
  private readonly desk: Int32Array<SharedArrayBuffer>;
  private readonly hasNews: () => boolean;
  private readonly now: () => number;
  private readonly spinner: Spinner;
  private lastAskedAt = -Infinity;
  private lastTail = 0;
  private waiting = false;
  private wake: (() => void) | undefined = undefined;

  /** `hasNews` tells whether a task or mail has come since the thread last looked. */
  constructor(
    id: number,
    window: Int32Array<SharedArrayBuffer>,
    desk: Int32Array<SharedArrayBuffer>,
    hasNews: () => boolean,
    now: () => number,
  ) {
    this.id = id;
    this.window = window;
    this.desk = desk;
    this.hasNews = hasNews;
    this.now = now;
    this.spinner = new Spinner(hasNews, now, SPIN_MS);
  }

  /** Waits a moment without the event loop. False if the thread should sleep instead. */
  linger(): boolean {
    return this.standingBy ? this.standBy() : this.spin() || this.doze();
  }

  sleep(wake: () => void): void {
    this.wake = wake;
    if (!this.lieDown(ASLEEP)) wake();
    else if (!this.waiting) this.waitForNotify();
  }

  awake(): void {
    this.wake = undefined;
    this.standingBy = false;
    Atomics.store(this.desk, SLEEP_STATE, AWAKE);
  }

  /** More spinners than spare cores would take the owner's. */
  private spin(): boolean {
    const { window, id } = this;
    const seats = window[SEAT_COUNT]!;
    if (seats === 0) return false;
    const seat = FIRST_SEAT + (id % seats);
    if (Atomics.compareExchange(window, seat, 0, id) !== 0) return false;
    const found = this.spinner.spin();
    window[seat] = 0;
    return found;
  }

  private doze(): boolean {
    if (!this.isFlooded()) return false;
    if (this.lieDown(DOZING)) this.nap();
    else this.awake();
    return true;
  }

  private standBy(): true {
    const { window } = this;
    if (this.isFlooded() && distance(window[HEAD]!, this.lastTail) < BACKLOG) this.nap();
    else this.awake();
    return true;
  }

  private nap(): void {
    this.standingBy = Atomics.wait(this.desk, SLEEP_STATE, DOZING, this.window[DOZE_MS]) === 'timed-out';
  }

  /** Whether tasks have come fast since it last asked. */
  private isFlooded(): boolean {
    const now = this.now();
    const tail = Atomics.load(this.window, TAIL);
    const flooded = distance(this.lastTail, tail) > FLOOD_RATE * (now - this.lastAskedAt);
    this.lastAskedAt = now;
    this.lastTail = tail;
    return flooded;
  }

  /** Says so first, and only then takes the last look. False if that finds something. */
  private lieDown(state: number): boolean {
    Atomics.store(this.desk, SLEEP_STATE, state);
    Atomics.add(this.window, SLEEP_COUNT, 1);
    return !this.hasNews();
  }

  /** A wait cannot be cancelled, so one that mail has cut short serves for the next sleep too. */
  private waitForNotify(): void {
    const wait = Atomics.waitAsync(this.desk, SLEEP_STATE, ASLEEP);
    if (!wait.async) {
      this.wake?.();
      return;
    }
    this.waiting = true;
    void wait.value.then(() => {
      this.waiting = false;
      this.wake?.();
    });
  }
}
