import { inspect } from 'node:util';
import { CancellationError } from '@threadwright/core';

/**
 * An error on its way down a chain. Every stage that it passes through shares the one object, so however many branches
 * end with nobody watching, it is reported once.
 */
export class Failure {
  readonly error: unknown;
  /** An outcome that the user chose, such as a cancellation or a discard, is never reported. */
  readonly #quiet: boolean;
  #unobservedEnds = 0;
  #hasClosedCycle = false;
  #report: Promise<never> | undefined;

  constructor(error: unknown, quiet: boolean = error instanceof CancellationError) {
    this.error = error;
    this.#quiet = quiet;
  }

  get isCancellation(): boolean {
    return this.error instanceof CancellationError;
  }

  addUnobservedEnd(): void {
    if (this.#unobservedEnds++ > 0 || this.#quiet) return;
    // Most ends get a further stage in the same turn. For the rest, Node decides when a rejection counts as unhandled.
    void Promise.resolve().then(() => {
      if (this.#unobservedEnds > 0) this.#report ??= Promise.reject(this.error);
    });
  }

  removeUnobservedEnd(): void {
    if (--this.#unobservedEnds > 0) return;
    this.#report?.catch(() => undefined);
    this.#report = undefined;
  }

  /** Stages in a cycle all observe one another, so together they count as one end, until any of them is observed anew. */
  addClosedCycle(): void {
    this.#hasClosedCycle = true;
    this.addUnobservedEnd();
  }

  removeClosedCycle(): void {
    if (!this.#hasClosedCycle) return;
    this.#hasClosedCycle = false;
    this.removeUnobservedEnd();
  }

  /** Keeps the errors that lose to this one, as Java's `addSuppressed` does. Returns the failure to pass on. */
  suppress(losers: readonly Failure[]): Failure {
    const kept = losers.filter((loser) => !loser.isCancellation && loser.error !== this.error);
    const errors = kept.map(({ error }) => error);
    if (errors.length === 0) return this;
    const winner = this.error as { suppressed?: unknown };
    const earlier = winner?.suppressed ?? [];
    const canKeep = Object(winner) === winner && Array.isArray(earlier);
    if (!canKeep || !Reflect.set(winner, 'suppressed', [...new Set([...earlier, ...errors])])) {
      process.emitWarning(`The failure ${inspect(winner)} took the place of ${inspect(errors)}`, 'SuppressedWarning');
    }
    // A chosen outcome that carries a real error must be reported like one.
    return this.#quiet && kept.some((loser) => !loser.#quiet) ? new Failure(this.error, false) : this;
  }
}
