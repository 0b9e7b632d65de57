// The clock and the timers are the global ones, read at each use, so that a test's fake timers drive a scheduler.

/** Node fires a longer timeout at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** A monotonic clock, which a change of the system's time does not move. */
export const now = (): number => performance.now();

/** One timer, for any time on the clock of `now`. It never rings early, and never inside the call that sets it. */
export class Alarm {
  /** Undefined while it is not set. */
  dueAt: number | undefined;
  readonly #ring: () => void;
  readonly #keepsProcessAlive: boolean;
  #timeout: NodeJS.Timeout | undefined;
  #immediate: NodeJS.Immediate | undefined;

  constructor(ring: () => void, keepsProcessAlive: boolean) {
    this.#ring = ring;
    this.#keepsProcessAlive = keepsProcessAlive;
  }

  set(dueAt: number): void {
    this.clear();
    this.dueAt = dueAt;
    const remainingMs = dueAt - now();
    // An immediate stays referenced: otherwise it would wait until something else woke the event loop.
    if (remainingMs <= 0) this.#immediate = setImmediate(this.#check);
    else {
      this.#timeout = setTimeout(this.#check, Math.min(Math.ceil(remainingMs), LONGEST_TIMEOUT_MS));
      if (!this.#keepsProcessAlive) this.#timeout.unref();
    }
  }

  clear(): void {
    if (this.#timeout !== undefined) clearTimeout(this.#timeout);
    if (this.#immediate !== undefined) clearImmediate(this.#immediate);
    this.dueAt = this.#timeout = this.#immediate = undefined;
  }

  /** Node's timers count from the event loop's cached, rounded time, and so can fire early. */
  readonly #check = (): void => {
    const dueAt = this.dueAt!;
    this.dueAt = this.#timeout = this.#immediate = undefined;
    if (now() < dueAt) this.set(dueAt);
    else this.#ring();
  };
}
