import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Contender, type Figures, type Group, type Row, THREADWRIGHT } from '../harness/row.js';
import { PER_SECOND } from '../measure/throughput.js';
import { ADDS_IN_FLIGHT, addToDone } from './add-to-done.js';
import { type Address, backlogOn, plainBullmq } from './queues.js';

type Flush = 'always' | 'everysec';

/** Below and above the 32 that a backlog leases for two threads. Which is faster depends on the disk's flush. */
const CONCURRENCIES = [16, 64];
const REDIS_SERVER = new URL('../../../../packages/bullmq/test/support/redis-server.mjs', import.meta.url);

async function withRedis(appendfsync: Flush, measure: (connection: Address) => Promise<Figures>): Promise<Figures> {
  const { startRedis } = await import(REDIS_SERVER.href);
  const redis: { connection: Address; remove(): Promise<void> } = await startRedis({ appendfsync });
  return measure(redis.connection).finally(redis.remove);
}

const plain = (flush: Flush, concurrency: number): Contender => ({
  library: 'bullmq',
  settings: `concurrency ${concurrency}, appendfsync ${flush}`,
  run: (trial) => withRedis(flush, (connection) => addToDone(trial, plainBullmq(connection, concurrency))),
});

const onLocalStore: Contender = {
  library: THREADWRIGHT,
  async run(trial) {
    const { localStore } = await import('@threadwright/durable');
    const directory = await mkdtemp(join(tmpdir(), 'backlog-'));
    return addToDone(trial, backlogOn(localStore(directory))).finally(() => rm(directory, { recursive: true }));
  },
};

const onBullmqStore = (flush: Flush): Contender => ({
  library: THREADWRIGHT,
  async run(trial) {
    const { bullmqStore } = await import('@threadwright/bullmq');
    return withRedis(flush, (connection) => addToDone(trial, backlogOn(bullmqStore({ connection }))));
  },
});

const row = (id: string, title: string, ours: Contender, flush: Flush): Row => ({
  id: `backlog-${id}`,
  title,
  metrics: [PER_SECOND],
  contenders: [ours, ...CONCURRENCIES.map((concurrency) => plain(flush, concurrency))],
});

export const backlog: Group = {
  id: 'backlog',
  title: `The backlog, from add to done (${ADDS_IN_FLIGHT} adds in flight; needs redis-server)`,
  rows: [
    row('local', 'localStore, which flushes every commit, beside a Redis that does too', onLocalStore, 'always'),
    row('local-everysec', 'the same, beside a Redis that flushes once a second', onLocalStore, 'everysec'),
    row('bullmq', 'bullmqStore, with appendfsync always', onBullmqStore('always'), 'always'),
    row('bullmq-everysec', 'bullmqStore, with appendfsync everysec', onBullmqStore('everysec'), 'everysec'),
  ],
};
