/** Negative when `a` runs before `b`, positive when after, zero for a tie. */
export type Comparator<Item> = (a: Item, b: Item) => number;

/**
 * Where a pool keeps the tasks that wait for a thread. Only the pool's own thread calls it, and no call blocks.
 *
 * A queue that has both `order` and `putBack` lets the pool show its head to the threads ahead of time, which is much
 * faster for small tasks. Any other queue is polled only when a thread is free.
 */
export interface WorkQueue<Item> {
  readonly size: number;
  /** The pool counts the tasks that it has polled ahead against this too. May be 0 or `Infinity`. */
  readonly capacity: number;
  /** `'fifo'`, or the comparator that `poll` follows, with ties in the order offered. */
  readonly order?: 'fifo' | Comparator<Item>;
  /** Adds the item, or returns false to decline it. */
  offer(item: Item): boolean;
  /** Takes the item that runs next. Returns `undefined` only when the queue is empty. */
  poll(): Item | undefined;
  /** Takes out one item, wherever it is. Returns false if it is not there. */
  remove(item: Item): boolean;
  /** Undoes a `poll`, even above capacity: the item goes ahead of all that it ties with. Latest polled comes first. */
  putBack?(item: Item): void;
  /** Takes the item to give up when room is needed. Without this method, that is the one that `poll` gives. */
  evict?(): Item | undefined;
  /** Lets `reconfigure` change the capacity. Items above a lowered capacity stay. */
  setCapacity?(capacity: number): void;
}
