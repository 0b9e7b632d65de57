import { type Context, isThenable } from '../context.js';
import type { Link } from './link.js';
import type { Pacer } from './pacer.js';

/** Runs a generator task no further ahead than its consumer allows. */
export class Stream {
  private readonly link: Link;
  private readonly pacer: Pacer;
  private readonly context: Context;
  private readonly report: (value: unknown, now: number) => void;
  /** How many more values it may yield. */
  private credit: number;

  constructor(link: Link, pacer: Pacer, context: Context, ahead: number, report: Stream['report']) {
    this.link = link;
    this.pacer = pacer;
    this.context = context;
    this.credit = ahead;
    this.report = report;
  }

  addCredit(count: number): void {
    this.credit += count;
  }

  /** An interrupt leaves the loop by `break`, since a throw would hide an error from the generator's `finally`. */
  async drain(source: unknown, taskName: string): Promise<void> {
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
      throw new TypeError(`stream() needs a generator, but task "${taskName}" returned something that is not iterable`);
    }
    this.context.throwIfInterrupted();
  }

  /** False if the generator must pause before its next value. */
  private emit(value: unknown): boolean {
    const now = this.pacer.now();
    this.report(value, now);
    return !this.context.isInterrupted() && --this.credit > 0 && this.link.hasRoom() && !this.pacer.isTurnOver(now);
  }

  /** False if the task has been interrupted. */
  private async pause(): Promise<boolean> {
    const { context, link, pacer } = this;
    if (pacer.isTurnOver(pacer.now())) await pacer.nextTurn();
    while (!context.isInterrupted()) {
      if (this.credit > 0 && link.hasRoom()) return true;
      await (this.credit > 0 ? pacer.waitForRoom() : pacer.waitForMail());
    }
    return false;
  }
}
