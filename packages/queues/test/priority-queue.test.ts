import { expect, test } from 'vitest';
import { PriorityQueue } from '../src/index.js';

test('a missing priority counts as 0, and infinite priorities tie', () => {
  const queue = new PriorityQueue();
  const priorities = [-1, undefined, Infinity, 0, Infinity, 1];
  for (const [id, priority] of priorities.entries()) queue.offer({ id, priority });
  expect(priorities.map(() => queue.poll().id)).toEqual([2, 4, 5, 1, 3, 0]);
});

test('a comparator that throws partway through a search leaves the queue intact', () => {
  let callsLeft = Infinity;
  const queue = new PriorityQueue({
    compare(a, b) {
      if (callsLeft-- <= 0) throw new Error('broken comparator');
      return a - b;
    },
  });
  const items = Array.from({ length: 200 }, (_, at) => at);
  for (const item of items) queue.offer(item);
  for (const insert of ['offer', 'putBack']) {
    // A search that ends between two items has to compare with both.
    callsLeft = 1;
    expect(() => queue[insert](99.5)).toThrow('broken comparator');
  }
  expect(queue.size).toBe(200);
  expect(queue.remove(99.5)).toBe(false);
  expect(queue.evict()).toBe(items.pop());
  expect(items.map(() => queue.poll())).toEqual(items);
});

test.each([
  ['ascending', (at) => at, 60],
  ['descending', (at) => -at, 60],
  ['three distinct', (at) => at % 3, 3],
])('%s priorities take few comparisons', (_, priorityAt, limit) => {
  let comparisons = 0;
  const queue = new PriorityQueue({
    compare(a, b) {
      comparisons++;
      return a - b;
    },
  });
  for (let at = 0; at < 100_000; at++) queue.offer(priorityAt(at));
  expect(comparisons / queue.size).toBeLessThanOrEqual(limit);
});

test.each([true, Number.NaN, undefined])('a comparator that answers %o is refused', (answer) => {
  const queue = new PriorityQueue({ compare: () => answer });
  queue.offer(1);
  expect(() => queue.offer(2)).toThrow(`must give a number, but gave ${answer}`);
  expect(queue.size).toBe(1);
});

test('wrong options are named', () => {
  expect(() => new PriorityQueue(10)).toThrow('expected options such as { capacity, compare }, but got 10');
  expect(() => new PriorityQueue({ comparator() {} })).toThrow("unknown option 'comparator'");
  expect(() => new PriorityQueue({ compare: 'desc' })).toThrow("compare must be a function, but is 'desc'");
});
