import { ItemIndex } from './item-index.js';

export interface Link<Item, Self> {
  readonly item: Item;
  previous: Self | undefined;
  next: Self | undefined;
}

/**
 * A doubly linked list that can find an item's link. The caller makes the links, so they can carry more. No call is made
 * once the links have begun to change, so a stack overflow cannot leave them half changed.
 */
export class LinkedList<Item, Node extends Link<Item, Node>> {
  first: Node | undefined;
  last: Node | undefined;
  size = 0;
  #index: ItemIndex<Item, Node> | undefined;

  /** With no `previous`, the node goes first. */
  insertAfter(previous: Node | undefined, node: Node): void {
    this.#index = this.#index?.add(node.item, node);
    const next = previous === undefined ? this.first : previous.next;
    node.previous = previous;
    node.next = next;
    if (previous === undefined) this.first = node;
    else previous.next = node;
    if (next === undefined) this.last = node;
    else next.previous = node;
    this.size++;
  }

  unlink(node: Node): void {
    this.#index = this.#index?.delete(node.item, node);
    const { previous, next } = node;
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
    // A dead node in the old generation would otherwise keep its young neighbours alive.
    node.previous = node.next = undefined;
    this.size--;
  }

  find(item: Item): Node | undefined {
    if (this.#index === undefined) {
      const index = new ItemIndex<Item, Node>();
      for (let node = this.first; node !== undefined; node = node.next) index.add(node.item, node);
      this.#index = index;
    }
    return this.#index.find(item);
  }
}
