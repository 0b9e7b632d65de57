const RECENT_LIMIT = 1024;

/**
 * A map for keys that leave and come back, as the head of a queue does under `poll` and `putBack`. V8 keeps a deleted
 * entry in its hash chain until the whole table is rebuilt, so in one large Map each return of a key makes the next one
 * slower. Here a key starts in a small table, which is rebuilt often, and moves to the large one only if it stays.
 */
export class ChurnMap<Key, Value> {
  readonly #recent = new Map<Key, Value>();
  readonly #settled = new Map<Key, Value>();

  get size(): number {
    return this.#recent.size + this.#settled.size;
  }

  get(key: Key): Value | undefined {
    return this.#recent.get(key) ?? this.#settled.get(key);
  }

  /** The key must be absent. */
  add(key: Key, value: Value): void {
    if (this.#recent.size === RECENT_LIMIT) {
      for (const entry of this.#recent) this.#settled.set(entry[0], entry[1]);
      this.#recent.clear();
    }
    this.#recent.set(key, value);
  }

  delete(key: Key): void {
    if (!this.#recent.delete(key)) this.#settled.delete(key);
  }
}
