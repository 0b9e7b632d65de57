import type { Group } from '../harness/row.js';
import { Cases } from '../measure/cases.js';
import { timeSubmissions } from '../measure/throughput.js';
import { peersOnProcesses, peersWithOneTaskPerThread } from '../pools/peers.js';
import type { Pool } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';
import { ends } from '../tasks/tasks.js';
import { addingWith, among, type Measure, sameForAll, submitting, tiny } from './workloads.js';

const withSignal = addingWith((pool: Pool) => (pair) => pool.withSignal('add', pair, new AbortController().signal));
const withTimeout = addingWith((pool: Pool) => (pair) => pool.withTimeout('add', pair, 30_000));

/** The task's error has the sum for its message. */
const failing = addingWith((pool: Pool) => {
  const fail = pool.task('fail');
  const succeeded = () => 'no error';
  const failed = (error: unknown) => Number((error as Error).message);
  return (pair) => fail(pair).then(succeeded, failed);
});

/** Moves the same buffers there and back, so that the row does not time allocating them. */
function transferring(size: number, inFlight: number): Measure {
  return (pool, trial) => {
    const buffers = Array.from({ length: inFlight }, () => new Uint8Array(size));
    const cases = new Cases(inFlight + 1, (id) => ({ input: id, expected: size + id }));
    const takeBack = (result: unknown) => {
      buffers.push(result as Uint8Array<ArrayBuffer>);
      return ends(result as Uint8Array);
    };
    const submit = (id: unknown) => {
      const bytes = buffers.pop()!;
      bytes[size - 1] = id as number;
      return pool.withTransfer('giveBack', bytes, [bytes.buffer]).then(takeBack, (error) => error);
    };
    return timeSubmissions(trial, submit, cases, inFlight);
  };
}

const onProcesses = [
  threadwright(async () => ({ threadFactory: (await import('@threadwright/process')).childProcesses() })),
  ...peersOnProcesses,
];

export const kinds: Group = {
  id: 'kinds',
  title: 'Kinds of task (tasks in flight)',
  rows: [
    sameForAll('signal', 'a signal on each (256)', withSignal),
    sameForAll('timeout', 'a timeout on each (256)', withTimeout),
    sameForAll('async', 'an async function (256)', submitting({ ...tiny, task: 'addAsync' })),
    among(
      [threadwright(), ...peersWithOneTaskPerThread],
      'io',
      'waits for a stat, one task per thread (256)',
      submitting({ ...tiny, task: 'addAfterIo' }),
    ),
    sameForAll('failing', 'each throws an Error (256)', failing),
    sameForAll('transfer-1k', '1 KiB there and back (64)', transferring(1024, 64)),
    sameForAll('transfer-128k', '128 KiB there and back (64)', transferring(128 * 1024, 64)),
    sameForAll('transfer-1m', '1 MiB there and back (8)', transferring(1024 * 1024, 8)),
    sameForAll('transfer-64m', '64 MiB there and back (4)', transferring(64 * 1024 * 1024, 4)),
    among(onProcesses, 'process', 'on child processes (256)', submitting(tiny)),
    among(onProcesses, 'process-round-trip', 'on child processes (1)', submitting({ ...tiny, inFlight: 1 })),
  ],
};
