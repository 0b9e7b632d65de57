import { availableParallelism } from 'node:os';
import { type Group, type Row, THREADWRIGHT } from '../harness/row.js';
import { Cases } from '../measure/cases.js';
import { order, text } from '../measure/inputs.js';
import { THREADS } from '../pools/pool.js';
import { digest } from '../tasks/tasks.js';
import { copying, echoing, IN_FLIGHT, type Measure, sameForAll, submitting, tiny } from './workloads.js';

export function hashing(micros: number, inFlight: number): Measure {
  return submitting({
    task: 'digest',
    inFlight,
    cases({ hashBytes }) {
      const bytes = hashBytes[micros]!;
      const base = digest({ bytes, id: 0 });
      return new Cases(inFlight + 1, (id) => ({ input: { bytes, id }, expected: base + id }));
    },
  });
}

function withBusyMainThread(measure: Measure): Measure {
  return (pool, trial) => {
    const timer = setInterval(() => {
      for (const end = performance.now() + 8; performance.now() < end; );
    }, 10);
    return measure(pool, trial).finally(() => clearInterval(timer));
  };
}

const shareOfLimit: Row['remark'] = (medianOf) => {
  const own = medianOf(THREADWRIGHT);
  const limit = Math.min(THREADS, availableParallelism()) * 1000;
  return (
    own &&
    `Threadwright reaches ${((100 * own.perSecond!) / limit).toFixed(1)}% of the cores' limit of ${limit} tasks/s`
  );
};

export const headline: Group = {
  id: 'headline',
  title: 'Headline workloads (tasks in flight)',
  everyPeer: true,
  rows: [
    sameForAll('tiny', 'add two numbers (256)', submitting(tiny)),
    sameForAll('round-trip', 'the same, one at a time (1)', submitting({ ...tiny, inFlight: 1 })),
    sameForAll('record', 'echo an order with 12 line items (256)', submitting(echoing(IN_FLIGHT, order))),
    sameForAll(
      'text',
      'echo 1 KiB (256)',
      submitting(echoing(IN_FLIGHT, (id) => text(id, 'Some plain words. ', 1024))),
    ),
    sameForAll('bytes', '64 KiB copied in (64)', submitting(copying(64, 64 * 1024))),
    { ...sameForAll('cpu-20us', '20 µs of CPU (256)', hashing(20, IN_FLIGHT)), cpuMicros: 20 },
    { ...sameForAll('cpu-1ms', '1 ms of CPU (32)', hashing(1000, 32)), cpuMicros: 1000, remark: shareOfLimit },
    {
      ...sameForAll(
        'busy-main',
        '200 µs of CPU, main thread busy 8 ms in 10 (128)',
        withBusyMainThread(hashing(200, 128)),
      ),
      cpuMicros: 200,
    },
  ],
};
