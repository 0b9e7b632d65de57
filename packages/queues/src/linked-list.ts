import { ItemIndex } from './item-index.js';

export interface Link<Item, Self> {
  readonly item: Item;
  previous: Self | undefined;
  next: Self | undefined;
}

/** A doubly linked list that can find an item's link. The caller makes the links, so they can carry more. */
export class LinkedList<Item, Node extends Link<Item, Node>> {
  first: Node | undefined;
  last: Node | undefined;
  size = 0;
  #index: ItemIndex<Item, Node> | undefined;

  /** With no `previous`, the node goes first. */
  insertAfter(previous: Node | undefined, node: Node): void {
    const next = previous === undefined ? this.first : previous.next;
    this.#join(previous, node);
    this.#join(node, next);
    this.size++;
    this.#index = this.#index?.add(node.item, node);
  }

  unlink(node: Node): void {
    this.#join(node.previous, node.next);
    // A dead node in the old generation would otherwise keep its young neighbours alive.
    node.previous = node.next = undefined;
    this.size--;
    this.#index = this.#index?.delete(node.item, node);
  }

  find(item: Item): Node | undefined {
    if (this.#index === undefined) {
      this.#index = new ItemIndex();
      for (let node = this.first; node !== undefined; node = node.next) this.#index.add(node.item, node);
    }
    return this.#index.find(item);
  }

  #join(previous: Node | undefined, next: Node | undefined): void {
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
  }
}
