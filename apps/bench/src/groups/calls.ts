import { MessageChannel } from 'node:worker_threads';
import type { Group, Row } from '../harness/row.js';
import { check, checkDeeply } from '../measure/cases.js';
import { PairSequence } from '../measure/sequences.js';
import { batches, lanes, PER_SECOND, throughput } from '../measure/throughput.js';
import { type Pool, THREADS } from '../pools/pool.js';
import { type ThreadwrightPool, threadwright } from '../pools/threadwright.js';
import type { Pair } from '../tasks/tasks.js';
import { addingWith, besideNearest, besidePlainPeers, contender, IN_FLIGHT, type Measure, pairs } from './workloads.js';

const own = (measure: Measure<ThreadwrightPool>) => contender(threadwright(), measure);

/** With no future to wait on, every 64th task is submitted for its result, which paces the rest. */
const execute: Measure<ThreadwrightPool> = async ({ executor }, trial) => {
  const before = executor.stats().completedTaskCount;
  let sent = 0;
  const burst = async () => {
    for (let a = 1; a < 64; a++) executor.execute('assertSum', { a, b: 1, sum: a + 1 });
    sent += 64;
    check(await executor.submit('add', { a: 1, b: 2 }), 3);
    return 64;
  };
  const figures = await throughput(trial, lanes(IN_FLIGHT / 64, batches(burst)));
  await executor.close();
  const { completedTaskCount, failedTaskCount } = executor.stats();
  checkDeeply({ completed: completedTaskCount - before, failed: failedTaskCount }, { completed: sent, failed: 0 });
  return figures;
};

const submitWhenReady = contender(
  threadwright(async () => ({ queue: new (await import('@threadwright/queues')).ArrayQueue(64) })),
  addingWith(
    ({ executor }) =>
      (pair) =>
        executor.submitWhenReady('add', pair).then(({ future }) => future),
  ),
);

function map(ordered: boolean): Measure<ThreadwrightPool> {
  return ({ executor }, trial) =>
    throughput(trial, async (meter) => {
      const sequence = new PairSequence(meter, ordered);
      for await (const sum of executor.map('add', sequence, { ordered })) sequence.receive(sum);
      sequence.finish();
    });
}

const STREAMED = 10_000;

/** `stream` must hand each value of one `count` task to `receive`. */
function streaming<Opened extends Pool>(
  stream: (pool: Opened, receive: (value: number) => number) => Promise<unknown>,
): Measure<Opened> {
  return (pool, trial) =>
    throughput(
      trial,
      batches(async () => {
        let received = 0;
        await stream(pool, (value) => {
          check(value, received);
          return ++received;
        });
        check(received, STREAMED);
        return received;
      }),
    );
}

const stream = streaming(async ({ executor }: ThreadwrightPool, receive) => {
  for await (const value of executor.stream('count', STREAMED)) receive(value);
});

const streamByPort = streaming(async (pool, receive) => {
  const { port1, port2 } = new MessageChannel();
  const all = new Promise<void>((resolve) => port1.on('message', (value) => receive(value) === STREAMED && resolve()));
  await Promise.all([all, pool.withTransfer('countToPort', { limit: STREAMED, port: port2 }, [port2])]);
  port1.close();
});

/** Makes one call at a time with `size` pairs. `call` checks the outcome against their sums. */
function inBatches<Opened extends Pool>(
  size: number,
  units: number,
  call: (pool: Opened, inputs: Pair[], sums: unknown[]) => Promise<void>,
): Measure<Opened> {
  return (pool, trial) => {
    const cases = pairs();
    return throughput(
      trial,
      batches(async () => {
        const batch = cases.take(size);
        await call(
          pool,
          batch.map(({ input }) => input),
          batch.map(({ expected }) => expected),
        );
        return units;
      }),
    );
  };
}

function checkAll(outcomes: PromiseSettledResult<unknown>[], sums: unknown[]): void {
  check(outcomes.length, sums.length);
  for (const [index, outcome] of outcomes.entries())
    check(outcome.status === 'fulfilled' ? outcome.value : outcome, sums[index]);
}

function checkAny(sum: unknown, sums: unknown[]): void {
  if (!sums.includes(sum)) checkDeeply(sum, sums);
}

function perCall(row: Row): Row {
  return { ...row, metrics: [{ ...PER_SECOND, unit: 'calls/s' }] };
}

export const calls: Group = {
  id: 'calls',
  title: 'Ways to submit, with tiny tasks',
  rows: [
    besidePlainPeers('execute', 'no future; peers submit', own(execute)),
    besidePlainPeers('submit-when-ready', '256 wait on a queue of 64; peers submit', submitWhenReady),
    besidePlainPeers('map', 'in order; peers submit', own(map(true))),
    besidePlainPeers('map-unordered', 'as they finish; peers submit', own(map(false))),
    {
      ...besideNearest('stream', '10,000 values a task; peers post to a port', own(stream), streamByPort),
      metrics: [{ ...PER_SECOND, unit: 'values/s' }],
    },
    besideNearest(
      'invoke-all',
      '256 a call; peers use Promise.allSettled',
      own(
        inBatches(256, 256, async ({ executor }, inputs, sums) =>
          checkAll(await executor.invokeAll('add', inputs), sums),
        ),
      ),
      inBatches(256, 256, async (pool, inputs, sums) =>
        checkAll(await Promise.allSettled(inputs.map(pool.task('add'))), sums),
      ),
    ),
    perCall(
      besideNearest(
        'invoke-any',
        '4 a call; peers use Promise.any',
        own(
          inBatches(4, 1, async ({ executor }, inputs, sums) =>
            checkAny(await executor.invokeAny('add', inputs), sums),
          ),
        ),
        inBatches(4, 1, async (pool, inputs, sums) => checkAny(await Promise.any(inputs.map(pool.task('add'))), sums)),
      ),
    ),
    perCall(
      besideNearest(
        'broadcast',
        'to both threads; peers run two tasks, wherever they land',
        own(
          inBatches(1, 1, async ({ executor }, [input], [sum]) =>
            checkDeeply(await executor.broadcast('add', input!), [sum, sum]),
          ),
        ),
        inBatches(1, 1, async (pool, [input], [sum]) =>
          checkDeeply(await Promise.all(Array(THREADS).fill(input).map(pool.task('add'))), [sum, sum]),
        ),
      ),
    ),
  ],
};
