/** One listener for all the items that share a signal: adding one each is slow, and Node warns past ten. */
export class Signals<Item> {
  readonly #watched = new Map<AbortSignal, Set<Item>>();
  readonly #listener: (this: AbortSignal) => void;

  constructor(onAbort: (item: Item) => void) {
    const watched = this.#watched;
    this.#listener = function () {
      // Latest first: cancelling an early task makes room in the pool, and a later one must not be started in it.
      for (const item of [...(watched.get(this) ?? [])].reverse()) onAbort(item);
    };
  }

  watch(signal: AbortSignal, item: Item): void {
    const items = this.#watched.get(signal);
    if (items !== undefined) items.add(item);
    else {
      this.#watched.set(signal, new Set([item]));
      signal.addEventListener('abort', this.#listener);
    }
  }

  unwatch(signal: AbortSignal, item: Item): void {
    const items = this.#watched.get(signal);
    if (!items?.delete(item) || items.size > 0) return;
    this.#watched.delete(signal);
    signal.removeEventListener('abort', this.#listener);
  }
}
