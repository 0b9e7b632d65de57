import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { ArrayQueue, LinkedQueue, PriorityQueue } from '../src/index.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
/** A million leaked slots would take 8 MB. */
const NOISE_BYTES = 2_000_000;

function bytesKeptBy(work) {
  collectGarbage();
  const before = process.memoryUsage().heapUsed;
  const queue = work();
  collectGarbage();
  return { bytes: process.memoryUsage().heapUsed - before, size: queue.size };
}

describe.each([
  ['ArrayQueue', () => new ArrayQueue(1_048_576)],
  ['LinkedQueue', () => new LinkedQueue()],
  ['PriorityQueue', () => new PriorityQueue()],
])('%s', (_, make) => {
  test('gives its memory back when drained', () => {
    const { bytes, size } = bytesKeptBy(() => {
      const queue = make();
      for (let item = 0; item < 1_000_000; item++) queue.offer(item);
      queue.remove(500_000);
      while (queue.size > 1) queue.poll();
      return queue;
    });
    expect(size).toBe(1);
    expect(bytes).toBeLessThan(NOISE_BYTES);
  });

  test('stays small while items come and go behind a head that never moves', () => {
    const { bytes, size } = bytesKeptBy(() => {
      const queue = make();
      let previous = { priority: 0 };
      queue.offer({ priority: Infinity });
      queue.offer(previous);
      for (let priority = 1; priority < 1_000_000; priority++) {
        const item = { priority };
        queue.offer(item);
        queue.remove(previous);
        previous = item;
      }
      return queue;
    });
    expect(size).toBe(2);
    expect(bytes).toBeLessThan(NOISE_BYTES);
  });
});
