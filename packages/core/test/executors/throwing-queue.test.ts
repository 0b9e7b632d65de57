import { PriorityQueue } from '@threadwright/queues';
import { expect, test } from 'vitest';
import { range, threadPool } from './support.js';

test('a comparator that returns booleans is reported, and loses no task', async () => {
  const queue = new PriorityQueue({ capacity: 3, compare: (one, other) => one.priority < other.priority });
  const pool = threadPool({ corePoolSize: 1, maximumPoolSize: 2, queue });
  expect(await Promise.all(range(5).map((priority) => pool.submit('echo', priority, { priority })))).toEqual(range(5));
  await pool.close();
  expect(pool.uncaught[0].message).toMatch(/compar/);
});
