import { MessageChannel } from 'node:worker_threads';
import type { Group, Row } from '../harness/row.js';
import { check } from '../measure/cases.js';
import { batches, lanes, PER_SECOND, throughput } from '../measure/throughput.js';
import { piscina } from '../pools/piscina.js';
import { type Pending, type Pool, THREADS } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';
import { callbacks } from '../tasks/calling.js';
import { contender, type Measure } from './workloads.js';

/** Enough for a task, and the channel that a peer makes for it, to cost next to nothing. */
const CALLS = 1000;

/** Keeps one calling task on each thread. */
function calling(run: (pool: Pool) => Pending | Promise<unknown>): Measure {
  return (pool, trial) => {
    const oneTask = async () => {
      check(await run(pool), CALLS * (CALLS - 1));
      return CALLS;
    };
    return throughput(trial, lanes(THREADS, batches(oneTask)));
  };
}

async function throughPort(pool: Pool, blocks: boolean): Promise<unknown> {
  const { port1, port2: port } = new MessageChannel();
  const answered = blocks ? new Int32Array(new SharedArrayBuffer(4)) : undefined;
  port1.on('message', (value: number) => {
    port1.postMessage(callbacks.double(value));
    if (answered === undefined) return;
    Atomics.add(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
  const sum = await pool.withTransfer(blocks ? 'callPortSync' : 'callPort', { count: CALLS, port, answered }, [port]);
  port1.close();
  return sum;
}

function row(id: string, title: string, blocks: boolean): Row {
  return {
    id,
    title,
    metrics: [{ ...PER_SECOND, unit: 'calls/s' }],
    contenders: [
      contender(
        threadwright(async () => ({ callbacks })),
        calling((pool) => pool.task(blocks ? 'callOwnerSync' : 'callOwner')(CALLS)),
      ),
      contender(
        piscina(),
        calling((pool) => throughPort(pool, blocks)),
      ),
    ],
  };
}

export const ownerCalls: Group = {
  id: 'callbacks',
  title: 'Calls from a task to its owner, one at a time on each thread',
  rows: [
    row('call', 'context.call; piscina uses a MessagePort', false),
    row('call-sync', 'context.callSync; piscina adds Atomics.wait', true),
  ],
};
