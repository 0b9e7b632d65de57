import type { Group, Row } from '../harness/row.js';
import { Cases } from '../measure/cases.js';
import { timeSubmissions } from '../measure/throughput.js';
import { ends } from '../tasks/tasks.js';
import { type Measure, sameForAll } from './workloads.js';

/** Moves the same buffers there and back, so that the row does not time allocating them. */
export function transferring(size: number, inFlight: number): Measure {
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

function transfer(id: string, label: string, kib: number, inFlight: number): Row {
  return {
    ...sameForAll(`transfer-${id}`, `${label} there and back (${inFlight})`, transferring(kib * 1024, inFlight)),
    usualBest: 'tinypool (concurrentTasksPerWorker: 1024)',
  };
}

export const transfers: Group = {
  id: 'transfers',
  title: 'Transferred buffers (tasks in flight)',
  rows: [
    transfer('1k', '1 KiB', 1, 64),
    transfer('128k', '128 KiB', 128, 64),
    transfer('1m', '1 MiB', 1024, 8),
    transfer('64m', '64 MiB', 64 * 1024, 4),
  ],
};
