import { checkCapacity, checkItem } from './checks.js';
import { type Link, LinkedList } from './linked-list.js';
import type { WorkQueue } from './work-queue.js';

interface Node<Item> extends Link<Item, Node<Item>> {}

/** A FIFO queue of linked nodes, unbounded unless given a capacity. */
export class LinkedQueue<Item> implements WorkQueue<Item> {
  readonly order = 'fifo';
  readonly #list = new LinkedList<Item, Node<Item>>();
  #capacity: number;

  constructor(capacity = Infinity) {
    this.#capacity = checkCapacity('LinkedQueue', capacity);
  }

  get size(): number {
    return this.#list.size;
  }

  get capacity(): number {
    return this.#capacity;
  }

  setCapacity(capacity: number): void {
    this.#capacity = checkCapacity('LinkedQueue', capacity);
  }

  offer(item: Item): boolean {
    checkItem(item);
    if (this.#list.size >= this.#capacity) return false;
    this.#list.insertAfter(this.#list.last, { item, previous: undefined, next: undefined });
    return true;
  }

  putBack(item: Item): void {
    checkItem(item);
    this.#list.insertAfter(undefined, { item, previous: undefined, next: undefined });
  }

  poll(): Item | undefined {
    return this.#take(this.#list.first);
  }

  remove(item: Item): boolean {
    return this.#take(this.#list.find(item)) !== undefined;
  }

  #take(node: Node<Item> | undefined): Item | undefined {
    if (node !== undefined) this.#list.unlink(node);
    return node?.item;
  }
}
