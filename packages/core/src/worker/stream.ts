import { isThenable } from '../context.js';
import type { TimeSlice } from '../platform/event-loop.js';
import { setTimeout } from '../platform/timers.js';
import { STREAM_AHEAD_BYTES } from '../transport/protocol.js';
import type { Link } from './link.js';
import type { Places } from './places.js';
import type { Run } from './run.js';

export interface StreamParts {
  readonly link: Link;
  readonly places: Places;
  readonly timeSlice: TimeSlice;
  /** Reports a value, and returns its size. */
  yielded(run: Run, value: unknown): number;
  wake(): void;
}

/** Runs a generator task no further ahead than its consumer allows. */
export class Stream {
  private readonly parts: StreamParts;
  private readonly run: Run;
  /** How much more it may yield. */
  private count: number;
  private bytes = STREAM_AHEAD_BYTES;

  constructor(parts: StreamParts, run: Run, ahead: number) {
    this.parts = parts;
    this.run = run;
    this.count = ahead;
  }

  addCredit(count: number, bytes: number): void {
    this.count += count;
    this.bytes += bytes;
    if (this.hasCredit()) this.parts.places.letGoOn(this.run);
  }

  /** An interrupt leaves the loop by `break`, since a throw would hide an error from the generator's `finally`. */
  async drain(source: unknown): Promise<void> {
    const values = (await source) as Partial<AsyncIterable<unknown> & Iterable<unknown>> | null;
    if (typeof values === 'object' && values?.[Symbol.asyncIterator] !== undefined) {
      for await (const value of values as AsyncIterable<unknown>) {
        if (!this.emit(value) && !(await this.pause())) break;
      }
    } else if (typeof values === 'object' && values?.[Symbol.iterator] !== undefined) {
      for (const value of values as Iterable<unknown>) {
        if (!this.emit(isThenable(value) ? await value : value) && !(await this.pause())) break;
      }
    } else {
      throw new TypeError(
        `stream() needs a generator, but task "${this.run.taskName}" returned something that is not iterable`,
      );
    }
    this.run.throwIfInterrupted();
  }

  private hasCredit(): boolean {
    return this.count > 0 && this.bytes > 0;
  }

  /** False if the generator must pause before its next value. */
  private emit(value: unknown): boolean {
    const { link, timeSlice } = this.parts;
    const bytes = this.parts.yielded(this.run, value);
    this.bytes -= bytes;
    this.count--;
    return !this.run.isInterrupted() && this.hasCredit() && link.hasRoom() && !timeSlice.isOver();
  }

  /** False if the task has been interrupted. */
  private async pause(): Promise<boolean> {
    const { run } = this;
    const { link, places, timeSlice, wake } = this.parts;
    if (timeSlice.isOver()) await timeSlice.yield();
    while (!run.isInterrupted() && !link.hasRoom()) await new Promise((resolve) => setTimeout(resolve, 1));
    if (!run.isInterrupted() && !this.hasCredit()) {
      wake();
      await places.standAtYield(run);
    }
    return !run.isInterrupted();
  }
}
