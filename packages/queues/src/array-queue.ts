import { checkCapacity, checkItem } from './checks.js';
import { ItemIndex } from './item-index.js';
import type { WorkQueue } from './work-queue.js';

const FIRST_LENGTH = 16;
/** A ring this short is kept when drained, so that ordinary bursts do not reallocate it. */
const KEPT_LENGTH = 1024;

/**
 * A bounded FIFO queue in a ring that grows as it fills and shrinks as it drains. It is whole at every call that it
 * makes, so a stack overflow cannot break it.
 */
export class ArrayQueue<Item> implements WorkQueue<Item> {
  readonly order = 'fifo';
  #capacity: number;
  /** Its length is a power of two. A removal leaves a hole, which `poll` skips and `#repack` closes. */
  #ring = emptyRing<Item>(FIRST_LENGTH);
  #head = 0;
  /** Slots in use from the head on, holes included. */
  #span = 0;
  #size = 0;
  #index: ItemIndex<Item, number> | undefined;

  constructor(capacity: number) {
    this.#capacity = checkCapacity('ArrayQueue', capacity);
  }

  get size(): number {
    return this.#size;
  }

  get capacity(): number {
    return this.#capacity;
  }

  setCapacity(capacity: number): void {
    this.#capacity = checkCapacity('ArrayQueue', capacity);
  }

  offer(item: Item): boolean {
    checkItem(item);
    if (this.#size >= this.#capacity) return false;
    if (this.#span === this.#ring.length) this.#repack();
    this.#fill(this.#slotAt(this.#span), item);
    return true;
  }

  putBack(item: Item): void {
    checkItem(item);
    if (this.#span === this.#ring.length) this.#repack();
    const slot = this.#slotAt(-1);
    this.#fill(slot, item);
    this.#head = slot;
  }

  poll(): Item | undefined {
    if (this.#size === 0) return undefined;
    for (; this.#ring[this.#head] === undefined; this.#span--) this.#head = this.#slotAt(1);
    const item = this.#ring[this.#head]!;
    this.#vacate(this.#head, item);
    return item;
  }

  remove(item: Item): boolean {
    this.#index ??= this.#buildIndex();
    const slot = this.#index.find(item);
    if (slot === undefined) return false;
    this.#vacate(slot, item);
    return true;
  }

  #slotAt(offset: number): number {
    return (this.#head + offset) & (this.#ring.length - 1);
  }

  #fill(slot: number, item: Item): void {
    if (this.#index !== undefined) this.#index = this.#index.add(item, slot);
    this.#ring[slot] = item;
    this.#span++;
    this.#size++;
  }

  #vacate(slot: number, item: Item): void {
    if (this.#index !== undefined) this.#index = this.#index.delete(item, slot);
    this.#ring[slot] = undefined;
    this.#size--;
    if (this.#ring.length > KEPT_LENGTH && this.#size * 8 < this.#ring.length) this.#repack();
  }

  /** Moves the items to a ring that they fill between a quarter and a half of, so the next move is O(size) steps away. */
  #repack(): void {
    let length = FIRST_LENGTH;
    while (length < this.#size * 2) length *= 2;
    const ring = emptyRing<Item>(length);
    for (let offset = 0, filled = 0; offset < this.#span; offset++) {
      const item = this.#ring[this.#slotAt(offset)];
      if (item !== undefined) ring[filled++] = item;
    }
    this.#ring = ring;
    this.#head = 0;
    this.#span = this.#size;
    this.#index = undefined;
  }

  #buildIndex(): ItemIndex<Item, number> {
    const index = new ItemIndex<Item, number>();
    for (let offset = 0; offset < this.#span; offset++) {
      const slot = this.#slotAt(offset);
      const item = this.#ring[slot];
      if (item !== undefined) index.add(item, slot);
    }
    return index;
  }
}

function emptyRing<Item>(length: number): (Item | undefined)[] {
  return new Array<Item | undefined>(length).fill(undefined);
}
