import { setImmediate } from 'node:timers/promises';
import { ratiosTo } from '../harness/remarks.js';
import { type Contender, type Group, type Row, THREADWRIGHT } from '../harness/row.js';
import { PER_SECOND, timeSubmissions } from '../measure/throughput.js';
import type { Submit } from '../pools/pool.js';
import { add, addAsync, type Pair } from '../tasks/tasks.js';
import { IN_FLIGHT, pairs } from './workloads.js';

type Work = (pair: Pair) => Promise<number>;

const CONCURRENCY = 16;

const limiters: Record<string, (work: Work) => Promise<Work>> = {
  async [THREADWRIGHT](work) {
    const pool = new (await import('@threadwright/core')).AsyncPoolExecutor({ corePoolSize: CONCURRENCY });
    return (pair) => pool.submit(() => work(pair));
  },
  async 'p-limit'(work) {
    const limit = (await import('p-limit')).default(CONCURRENCY);
    return (pair) => limit(work, pair);
  },
  async fastq(work) {
    const queue = (await import('fastq')).default.promise(work, CONCURRENCY);
    return (pair) => queue.push(pair);
  },
};

function row(id: string, title: string, work: Work): Row {
  const contenders = Object.entries(limiters).map(
    ([library, limit]): Contender => ({
      library,
      run: async (trial) => timeSubmissions(trial, (await limit(work)) as Submit, pairs(), IN_FLIGHT),
    }),
  );
  return { id, title, metrics: [PER_SECOND], contenders, remark: ratiosTo(PER_SECOND, 'p-limit', 'fastq') };
}

export const asyncPool: Group = {
  id: 'async-pool',
  title: 'AsyncPoolExecutor, 16 at a time with 256 in flight; fastq carries no async context',
  rows: [
    row('closure', 'returns at once', addAsync),
    row('closure-waiting', 'waits for a turn of the event loop', (pair) => setImmediate(add(pair))),
  ],
};
