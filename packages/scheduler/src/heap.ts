export const NOT_IN_HEAP = -1;

export interface Timed {
  readonly dueAt: number;
  /** Orders those that are due at the same time. */
  readonly sequence: number;
  /** Written by the heap alone. It lets an item be removed with no search. */
  heapIndex: number;
}

export function byDueTime(a: Timed, b: Timed): number {
  return a.dueAt - b.dueAt || a.sequence - b.sequence;
}

/** A binary heap with the earliest item first. Adding an item, and removing any, take O(log n). */
export class Heap<Item extends Timed> {
  readonly #items: Item[] = [];

  get items(): readonly Item[] {
    return this.#items;
  }

  add(item: Item): void {
    this.#place(item, this.#items.length);
  }

  remove(item: Item): void {
    const hole = item.heapIndex;
    const last = this.#items.pop()!;
    item.heapIndex = NOT_IN_HEAP;
    if (last !== item) this.#place(last, hole);
  }

  /** Moves the hole at `start` up or down to where `item` belongs, and puts the item there. */
  #place(item: Item, start: number): void {
    const items = this.#items;
    let hole = start;
    while (hole > 0) {
      const parent = (hole - 1) >> 1;
      if (byDueTime(items[parent]!, item) < 0) break;
      this.#put(items[parent]!, hole);
      hole = parent;
    }
    for (let child = 2 * hole + 1; child < items.length; child = 2 * hole + 1) {
      if (child + 1 < items.length && byDueTime(items[child + 1]!, items[child]!) < 0) child++;
      if (byDueTime(item, items[child]!) < 0) break;
      this.#put(items[child]!, hole);
      hole = child;
    }
    this.#put(item, hole);
  }

  #put(item: Item, index: number): void {
    this.#items[index] = item;
    item.heapIndex = index;
  }
}
