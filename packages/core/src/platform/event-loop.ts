import { nextTick, setImmediate } from './timers.js';

const SLICE_MS = 1;
const resolved = Promise.resolve();

/** Calls back on an empty stack, as soon as the code that is running now has ended. */
export function soon(callback: () => void): void {
  void resolved.then(callback);
}

/** Returns a function that has `callback` called once every pending promise job has run, with no turn of the event loop. */
export function afterPromiseJobs(callback: () => void): () => void {
  // A tick that is queued from a promise job runs once there are no more of them.
  const queueTick = (): void => nextTick(callback);
  return () => void resolved.then(queueTick);
}

/**
 * The one way to yield. Work that promises chain together never lets timers and sockets run, so each such loop asks
 * whether the slice is over, and if so goes on after a turn of the event loop.
 */
export class TimeSlice {
  readonly now: () => number;
  private endsAt = 0;
  private waiting: (() => void)[] = [];
  private jobsHaveRun = false;

  constructor(now: () => number) {
    this.now = now;
  }

  isOver(now = this.now()): boolean {
    return now > this.endsAt;
  }

  /** Like `isOver`, but false throughout one long synchronous run, which holds the event loop whatever it is told. */
  isOverInPromiseChain(): boolean {
    if (!this.isOver()) return false;
    if (this.waiting.length === 0) this.yieldThen(() => {});
    return this.jobsHaveRun;
  }

  /** For code that the event loop has only just called. */
  begin(): void {
    this.endsAt = this.now() + SLICE_MS;
  }

  yieldThen(callback: () => void): void {
    if (this.waiting.length === 0) {
      setImmediate(this.resume);
      soon(this.noteJobs);
    }
    this.waiting.push(callback);
  }

  yield(): Promise<void> {
    return new Promise((resolve) => this.yieldThen(resolve));
  }

  private readonly noteJobs = (): void => {
    this.jobsHaveRun = true;
  };

  private readonly resume = (): void => {
    const { waiting } = this;
    this.waiting = [];
    this.jobsHaveRun = false;
    this.begin();
    for (const callback of waiting) callback();
  };
}
