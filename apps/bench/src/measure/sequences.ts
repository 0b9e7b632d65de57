import type { Pair } from '../tasks/tasks.js';
import { checkDeeply } from './cases.js';
import type { Meter } from './meter.js';

/** An endless source of pairs for the interfaces that take a sequence, and the check on what comes out. */
export class PairSequence {
  readonly #meter: Meter;
  readonly #ordered: boolean;
  #sent = 0;
  #received = 0;
  #total = 0;

  constructor(meter: Meter, ordered: boolean) {
    this.#meter = meter;
    this.#ordered = ordered;
  }

  /** The nth pair adds up to n. Ends when the meter does. */
  *[Symbol.iterator](): Iterator<Pair> {
    while (this.#meter.running) yield { a: this.#sent++, b: 1 };
  }

  receive(sum: number): void {
    this.#received++;
    if (this.#ordered && sum !== this.#received) checkDeeply(sum, this.#received);
    this.#total += sum;
    this.#meter.add(1);
  }

  /** Catches a result that was lost, repeated or wrong, in whatever order they came. */
  finish(): void {
    const sent = this.#sent;
    checkDeeply({ count: this.#received, total: this.#total }, { count: sent, total: (sent * (sent + 1)) / 2 });
  }
}
