import type { Group } from '../harness/row.js';
import { peersOnProcesses, peersWithOneTaskPerThread } from '../pools/peers.js';
import type { Pool } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';
import { addingWith, among, sameForAll, submitting, tiny } from './workloads.js';

export const withSignal = addingWith(
  (pool: Pool) => (pair) => pool.withSignal('add', pair, new AbortController().signal),
);
const withTimeout = addingWith((pool: Pool) => (pair) => pool.withTimeout('add', pair, 30_000));

/** The task's error has the sum for its message. */
export const failing = addingWith((pool: Pool) => {
  const fail = pool.task('fail');
  const succeeded = () => 'no error';
  const failed = (error: unknown) => Number((error as Error).message);
  return (pair) => fail(pair).then(succeeded, failed);
});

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
    among(onProcesses, 'process', 'on child processes (256)', submitting(tiny)),
    among(onProcesses, 'process-round-trip', 'on child processes (1)', submitting({ ...tiny, inFlight: 1 })),
  ],
};
