import type { WorkQueue } from './work-queue.js';

/** Holds nothing. The pool hands a task to an idle thread itself, so a task gets a thread at once or is refused. */
export class SynchronousQueue<Item> implements WorkQueue<Item> {
  readonly size = 0;
  readonly capacity = 0;

  offer(_item: Item): boolean {
    return false;
  }

  poll(): Item | undefined {
    return undefined;
  }

  remove(_item: Item): boolean {
    return false;
  }
}
