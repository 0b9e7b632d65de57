import type { Group, Row } from '../harness/row.js';
import { type ThreadwrightPool, threadwright } from '../pools/threadwright.js';
import { addingWith, besidePlainPeers, contender } from './workloads.js';

/** Keys come in a fixed random order, so that some meet an earlier task of theirs, as they would not in a cycle. */
function keyed(id: string, option: 'orderKey' | 'threadKey', keyCount: number): Row {
  const measure = addingWith(({ executor }: ThreadwrightPool) => {
    let random = 1;
    return (pair) => {
      random = (Math.imul(random, 1_664_525) + 1_013_904_223) | 0;
      const key = (random >>> 8) % keyCount;
      return executor.submit('add', pair, option === 'orderKey' ? { orderKey: key } : { threadKey: key });
    };
  });
  const title = `${option}, among ${keyCount.toLocaleString('en-US')} keys`;
  return {
    ...besidePlainPeers(id, title, contender(threadwright(), measure)),
    usualBest: 'tinypool (concurrentTasksPerWorker: 1024)',
  };
}

export const keys: Group = {
  id: 'keys',
  title: 'Keys, with tiny tasks and 256 in flight; peers run plain tasks',
  rows: [
    keyed('order-key-1k', 'orderKey', 1000),
    keyed('order-key-1m', 'orderKey', 1_000_000),
    keyed('thread-key', 'threadKey', 1000),
  ],
};
