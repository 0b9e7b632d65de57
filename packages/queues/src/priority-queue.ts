import { checkCapacity, checkItem } from './checks.js';
import { type Link, LinkedList } from './linked-list.js';
import { checkComparison, checkOptions, higherPriorityFirst, type PriorityQueueOptions } from './priority-options.js';
import { type Branch, randomWeight, Treap } from './treap.js';
import type { Comparator, WorkQueue } from './work-queue.js';

interface Node<Item> extends Link<Item, Node<Item>> {
  readonly tier: Tier<Item>;
}

/** A run of items that tie. Its ends are undefined only while it is being made. */
interface Tier<Item> extends Branch<Tier<Item>> {
  first: Node<Item> | undefined;
  last: Node<Item> | undefined;
}

/**
 * Gives the most urgent item first, and ties in the order offered.
 *
 * The items lie in one list in the order in which they will run, and a search tree over the runs of ties finds where a
 * new one goes. So a few distinct priorities cost a few comparisons however long the queue is, and the comparator is
 * called only before an insertion changes anything: one that throws leaves the queue as it was. A run enters the tree
 * after the list and leaves it before, so a stack overflow between the two can misplace only that run's one item.
 */
export class PriorityQueue<Item> implements WorkQueue<Item> {
  readonly order: Comparator<Item>;
  readonly #list = new LinkedList<Item, Node<Item>>();
  readonly #tiers = new Treap<Tier<Item>>();
  #capacity: number;

  constructor(options: PriorityQueueOptions<Item> = {}) {
    checkOptions(options);
    const { capacity = Infinity, compare = higherPriorityFirst } = options;
    this.#capacity = checkCapacity('PriorityQueue', capacity);
    this.order = compare;
  }

  get size(): number {
    return this.#list.size;
  }

  get capacity(): number {
    return this.#capacity;
  }

  setCapacity(capacity: number): void {
    this.#capacity = checkCapacity('PriorityQueue', capacity);
  }

  offer(item: Item): boolean {
    checkItem(item);
    if (this.#list.size >= this.#capacity) return false;
    this.#insert(item, false);
    return true;
  }

  putBack(item: Item): void {
    checkItem(item);
    this.#insert(item, true);
  }

  poll(): Item | undefined {
    return this.#take(this.#list.first);
  }

  /** Takes the item that would run last. */
  evict(): Item | undefined {
    return this.#take(this.#list.last);
  }

  remove(item: Item): boolean {
    return this.#take(this.#list.find(item)) !== undefined;
  }

  #insert(item: Item, aheadOfTies: boolean): void {
    let tier = this.#tiers.root;
    let parent: Tier<Item> | undefined;
    let comparison = 0;
    while (tier !== undefined) {
      comparison = checkComparison(this.order(item, tier.first!.item));
      if (comparison === 0) break;
      parent = tier;
      tier = comparison < 0 ? tier.left : tier.right;
    }

    const neighbour = tier ?? parent;
    const ahead = tier === undefined ? comparison < 0 : aheadOfTies;
    const previous = ahead ? neighbour?.first?.previous : neighbour?.last;
    tier ??= {
      parent: undefined,
      left: undefined,
      right: undefined,
      weight: randomWeight(),
      first: undefined,
      last: undefined,
    };
    const node: Node<Item> = { item, previous: undefined, next: undefined, tier };
    this.#list.insertAfter(previous, node);
    if (ahead || tier.first === undefined) tier.first = node;
    if (!ahead || tier.last === undefined) tier.last = node;
    if (tier !== neighbour) this.#tiers.attach(tier, parent, ahead);
  }

  #take(node: Node<Item> | undefined): Item | undefined {
    if (node === undefined) return undefined;
    const { tier, previous, next } = node;
    if (tier.first === tier.last) this.#tiers.detach(tier);
    this.#list.unlink(node);
    if (tier.first === node) tier.first = next;
    else if (tier.last === node) tier.last = previous;
    return node.item;
  }
}
