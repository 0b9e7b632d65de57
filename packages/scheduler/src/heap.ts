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
  /** The items' times, side by side. Reading each from its item would miss the CPU's cache at every level of a large heap. */
  readonly #times: number[] = [];

  get items(): readonly Item[] {
    return this.#items;
  }

  add(item: Item): void {
    this.#place(item, this.#items.length);
  }

  remove(item: Item): void {
    const hole = item.heapIndex;
    const last = this.#items.pop()!;
    this.#times.pop();
    item.heapIndex = NOT_IN_HEAP;
    if (last !== item) this.#place(last, hole);
  }

  /** Moves the hole at `start` up or down to where `item` belongs, and puts the item there. */
  #place(item: Item, start: number): void {
    const items = this.#items;
    const times = this.#times;
    const { dueAt } = item;
    let hole = start;
    while (hole > 0) {
      const parent = (hole - 1) >> 1;
      if (this.#precedes(parent, dueAt, item)) break;
      this.#put(items[parent]!, times[parent]!, hole);
      hole = parent;
    }
    for (let child = 2 * hole + 1; child < items.length; child = 2 * hole + 1) {
      if (child + 1 < items.length && this.#precedes(child + 1, times[child]!, items[child]!)) child++;
      if (!this.#precedes(child, dueAt, item)) break;
      this.#put(items[child]!, times[child]!, hole);
      hole = child;
    }
    this.#put(item, dueAt, hole);
  }

  #precedes(index: number, dueAt: number, item: Item): boolean {
    const time = this.#times[index]!;
    return time === dueAt ? this.#items[index]!.sequence < item.sequence : time < dueAt;
  }

  #put(item: Item, dueAt: number, index: number): void {
    this.#items[index] = item;
    this.#times[index] = dueAt;
    item.heapIndex = index;
  }
}
