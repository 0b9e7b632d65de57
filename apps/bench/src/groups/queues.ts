import type { TaskInfo, WorkQueue } from '@threadwright/core';
import type * as Queues from '@threadwright/queues';
import type { Group } from '../harness/row.js';
import { THREADS } from '../pools/pool.js';
import { type ThreadwrightPool, threadwright } from '../pools/threadwright.js';
import { addingWith, besideNearest, besidePlainPeers, contender, submitting, tiny } from './workloads.js';

/** The least that a user can write. It declares no order, so the pool polls it only when a thread is free. */
class PlainQueue<Item> implements WorkQueue<Item> {
  readonly capacity = Infinity;
  protected readonly items: Item[] = [];

  get size(): number {
    return this.items.length;
  }

  offer(item: Item): boolean {
    this.items.push(item);
    return true;
  }

  poll(): Item | undefined {
    return this.items.shift();
  }

  remove(item: Item): boolean {
    const index = this.items.indexOf(item);
    if (index >= 0) this.items.splice(index, 1);
    return index >= 0;
  }
}

class FifoQueue<Item> extends PlainQueue<Item> {
  readonly order = 'fifo';

  putBack(item: Item): void {
    this.items.unshift(item);
  }
}

function onQueue(make: (queues: typeof Queues) => WorkQueue<TaskInfo>) {
  return threadwright(async () => ({ queue: make(await import('@threadwright/queues')) }));
}

const plainly = submitting(tiny);
const onePerThread = submitting({ ...tiny, inFlight: THREADS });
const priority = onQueue(({ PriorityQueue }) => new PriorityQueue());

// In a closed loop, fixed priorities would soon leave only the lowest in the queue. Deadlines keep them mixed.
const byDeadline = addingWith(({ executor }: ThreadwrightPool) => {
  let now = 0;
  return (pair) => executor.submit('add', pair, { priority: -(now++ + ((pair.a * 97) % 256)) });
});
const byLevel = addingWith(
  ({ executor }: ThreadwrightPool) =>
    (pair) =>
      executor.submit('add', pair, { priority: pair.a % 5 }),
);

export const queues: Group = {
  id: 'queues',
  title: 'Queues, with tiny tasks; peers keep their own first-in, first-out queue',
  rows: [
    besidePlainPeers(
      'queue-array',
      'ArrayQueue',
      contender(
        onQueue(({ ArrayQueue }) => new ArrayQueue(1024)),
        plainly,
      ),
    ),
    besidePlainPeers(
      'queue-linked',
      'LinkedQueue',
      contender(
        onQueue(({ LinkedQueue }) => new LinkedQueue()),
        plainly,
      ),
    ),
    besideNearest(
      'queue-synchronous',
      'SynchronousQueue, 2 in flight',
      contender(
        onQueue(({ SynchronousQueue }) => new SynchronousQueue()),
        onePerThread,
      ),
      onePerThread,
    ),
    besidePlainPeers('queue-priority', 'PriorityQueue, five levels mixed', contender(priority, byLevel)),
    besidePlainPeers('queue-deadline', 'PriorityQueue, earliest deadline first', contender(priority, byDeadline)),
    besidePlainPeers(
      'queue-own',
      "a user's, which declares its order",
      contender(
        onQueue(() => new FifoQueue()),
        plainly,
      ),
    ),
    besidePlainPeers(
      'queue-own-plain',
      "a user's, which does not",
      contender(
        onQueue(() => new PlainQueue()),
        plainly,
      ),
    ),
  ],
};
