import { ChurnMap } from './churn-map.js';

/** Upkeep that an index is allowed beyond the size of its queue, so that a short queue does not rebuild it often. */
const SPARE_UPKEEP = 64;

/**
 * Finds where an item is, for `remove`. A queue builds one at its first removal and keeps whatever `add` and `delete`
 * return: the index, or `undefined` once its upkeep since the last `find` has cost as much as a rebuild. So a queue that
 * nobody removes from does no Map work, and removal is amortised O(1).
 */
export class ItemIndex<Item, Place> {
  readonly #places = new ChurnMap<Item, Place>();
  /** The other places of an item that is queued more than once. */
  readonly #repeats = new Map<Item, Set<Place>>();
  #upkeepLeft = 0;

  find(item: Item): Place | undefined {
    this.#upkeepLeft = this.#places.size + SPARE_UPKEEP;
    return this.#places.get(item);
  }

  add(item: Item, place: Place): this | undefined {
    if (this.#places.get(item) === undefined) this.#places.add(item, place);
    else this.#repeats.set(item, (this.#repeats.get(item) ?? new Set<Place>()).add(place));
    return this.#unlessIdle();
  }

  delete(item: Item, place: Place): this | undefined {
    const repeats = this.#repeats.size === 0 ? undefined : this.#repeats.get(item);
    if (repeats === undefined) this.#places.delete(item);
    else {
      if (!repeats.delete(place)) {
        const [successor] = repeats;
        repeats.delete(successor!);
        this.#places.delete(item);
        this.#places.add(item, successor!);
      }
      if (repeats.size === 0) this.#repeats.delete(item);
    }
    return this.#unlessIdle();
  }

  #unlessIdle(): this | undefined {
    return --this.#upkeepLeft < 0 ? undefined : this;
  }
}
