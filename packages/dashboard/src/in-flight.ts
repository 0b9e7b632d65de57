/** Lets viewers who ask for the same thing at once share one piece of work. */
export class InFlight<Key, Result> {
  readonly #results = new Map<Key, Promise<Result>>();

  join(key: Key, start: () => Promise<Result>): Promise<Result> {
    const result = this.#results.get(key) ?? start().finally(() => this.#results.delete(key));
    this.#results.set(key, result);
    return result;
  }
}
