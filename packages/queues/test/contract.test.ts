import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ArrayQueue, LinkedQueue, PriorityQueue, SynchronousQueue } from '../src/index.js';

const lowerFirst = (a, b) => a.priority - b.priority;
const holding = [
  { name: 'ArrayQueue', make: (capacity) => new ArrayQueue(capacity), compare: () => 0 },
  { name: 'LinkedQueue', make: (capacity) => new LinkedQueue(capacity), compare: () => 0 },
  { name: 'PriorityQueue', make: (capacity) => new PriorityQueue({ capacity }), compare: (a, b) => lowerFirst(b, a) },
  {
    name: 'PriorityQueue with a comparator',
    make: (capacity) => new PriorityQueue({ capacity, compare: lowerFirst }),
    compare: lowerFirst,
  },
];
const synchronous = { name: 'SynchronousQueue', make: () => new SynchronousQueue(), compare: () => 0 };

function drain(queue) {
  return Array.from({ length: queue.size }, () => queue.poll());
}

/** Each step is repeated in a burst, so that runs are long enough to grow, wrap, shrink and reindex a queue. */
const bursts = fc.array(
  fc.record({
    step: fc.constantFrom('offer', 'offer', 'offer', 'poll', 'putBack', 'remove', 'evict', 'setCapacity'),
    times: fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 900 })),
    pick: fc.nat(10_000),
  }),
  { maxLength: 30, size: 'max' },
);

describe.each([...holding, synchronous])('$name', ({ make, compare }) => {
  test('behaves as a sorted array does', () => {
    const capacities = fc.constantFrom(1, 7, 100, 3000, Infinity);
    const property = fc.property(capacities, fc.constantFrom(1, 3, 1009), bursts, (capacity, priorities, plan) => {
      const queue = make(capacity);
      const model = [];
      const polled = [];
      const offered = [{ priority: 0 }];
      let limit = queue instanceof SynchronousQueue ? 0 : capacity;
      const steps = {
        offer(pick) {
          const item = { priority: pick % priorities };
          offered.push(item);
          const fits = model.length < limit;
          if (fits) model.splice(model.findLastIndex((other) => compare(other, item) <= 0) + 1, 0, item);
          return queue.offer(item) === fits;
        },
        poll() {
          if (model.length > 0) polled.push(model[0]);
          return queue.poll() === model.shift();
        },
        putBack() {
          const item = polled.pop();
          if (item === undefined) return true;
          model.splice(model.findLastIndex((other) => compare(other, item) < 0) + 1, 0, item);
          queue.putBack(item);
          return true;
        },
        remove(pick) {
          const item = offered[pick % offered.length];
          const at = model.indexOf(item);
          if (at >= 0) model.splice(at, 1);
          return queue.remove(item) === at >= 0;
        },
        evict: () => !queue.evict || queue.evict() === model.pop(),
        setCapacity(pick) {
          if (queue.setCapacity) limit = 1 + (pick % 4000);
          queue.setCapacity?.(limit);
          return queue.capacity === limit;
        },
      };
      for (const { step, times, pick } of plan) {
        for (let turn = 0; turn < times; turn++) {
          if (!steps[step](pick + turn * 7919) || queue.size !== model.length) throw new Error(`${step} went wrong`);
        }
      }
      return drain(queue).every((item, at) => item === model[at]) && queue.poll() === undefined;
    });
    fc.assert(property, { seed: 20_240_601, numRuns: 100 });
  });
});

describe.each(holding)('$name', ({ make, compare }) => {
  test('declares the order that it follows', () => {
    const { order } = make(1);
    const pair = [{ priority: 1 }, { priority: 2 }];
    expect(order === 'fifo' ? 0 : order(...pair)).toBe(compare(...pair));
  });

  test('removes an item that was offered several times once per call', () => {
    const queue = make(10);
    const [repeated, other] = [{ priority: 0 }, { priority: 0 }];
    for (const item of [repeated, repeated, other, repeated, repeated]) queue.offer(item);
    expect(queue.remove(repeated)).toBe(true);
    expect(queue.poll()).toBe(repeated);
    expect([1, 2, 3].map(() => queue.remove(repeated))).toEqual([true, true, false]);
    expect(queue.size).toBe(1);
    expect(queue.poll()).toBe(other);
  });

  test('holds a million items, and removes every other one', () => {
    const queue = make(1_000_000);
    const items = Array.from({ length: 1_000_000 }, (_, id) => ({ id, priority: id >> 2 }));
    expect(items.every((item) => queue.offer(item))).toBe(true);
    expect(queue.offer({ priority: 0 })).toBe(false);
    expect(items.every((item) => item.id % 2 === 0 || queue.remove(item))).toBe(true);
    const kept = items.filter((item) => item.id % 2 === 0).sort(compare);
    expect(queue.size).toBe(kept.length);
    expect(kept.every((item) => queue.poll() === item)).toBe(true);
  });

  test.each([0, -1, 1.5, Number.NaN, '10', null])('refuses the capacity %o', (capacity) => {
    const message = /Queue: capacity must be a whole number of at least 1, or Infinity, but is/;
    expect(() => make(capacity)).toThrow(message);
    const queue = make(5);
    expect(() => queue.setCapacity(capacity)).toThrow(message);
    expect(queue.capacity).toBe(5);
  });

  test('refuses undefined as an item', () => {
    const queue = make(5);
    expect(() => queue.offer(undefined)).toThrow(/cannot hold undefined/);
    expect(() => queue.putBack(undefined)).toThrow(/cannot hold undefined/);
    expect(queue.remove(undefined)).toBe(false);
    expect(queue.size).toBe(0);
  });
});
