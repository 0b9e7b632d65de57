import { programsOf } from '../harness/program.js';
import type { Group, Row } from '../harness/row.js';
import { order } from '../measure/inputs.js';
import { dropIn, type PiscinaOptions, piscina } from '../pools/piscina.js';
import type { ColdInput } from '../programs/cold.js';
import { WALL } from './cold.js';
import { hashing } from './headline.js';
import { failing, withSignal } from './kinds.js';
import { transferring } from './transfers.js';
import { among, copying, echoing, IN_FLIGHT, type Measure, submitting, tiny } from './workloads.js';

function row(id: string, title: string, measure: Measure, options: PiscinaOptions = {}): Row {
  return among([dropIn(options), piscina(options)], `drop-in-${id}`, title, measure);
}

function coldRow(id: string, title: string, input: ColdInput): Row {
  return {
    id: `drop-in-${id}`,
    title,
    metrics: [WALL],
    startsPrograms: true,
    contenders: programsOf([dropIn(), piscina()], (start) => start('cold', { ...input, asDropIn: true }).result()),
  };
}

const untimed = { recordTiming: false };

export const dropInGroup: Group = {
  id: 'drop-in',
  title: '@threadwright/piscina beside piscina, with the same options (tasks in flight)',
  rows: [
    row('tiny', 'add two numbers (256)', submitting(tiny)),
    row('untimed', 'the same with recordTiming: false', submitting(tiny), untimed),
    row('shared', 'the same, and concurrentTasksPerWorker: 1024', submitting(tiny), {
      ...untimed,
      concurrentTasksPerWorker: 1024,
    }),
    row('round-trip', 'add two numbers, one at a time (1)', submitting({ ...tiny, inFlight: 1 })),
    row('async', 'an async function (256)', submitting({ ...tiny, task: 'addAsync' })),
    row('signal', 'a signal on each (256)', withSignal),
    row('failing', 'each throws an Error (256)', failing),
    row('record', 'echo an order with 12 line items (256)', submitting(echoing(IN_FLIGHT, order))),
    row('bytes', '64 KiB copied in (64)', submitting(copying(64, 64 * 1024))),
    row('move', '1 MiB moved there and back (8)', transferring(1024 * 1024, 8)),
    { ...row('cpu-1ms', '1 ms of CPU (32)', hashing(1000, 32)), cpuMicros: 1000 },
  ],
};

export const dropInCold: Group = {
  id: 'drop-in-cold',
  title: '@threadwright/piscina beside piscina in a cold process: from import to a result',
  rounds: 7,
  rows: [
    coldRow('first', 'the first', { shape: 'page', count: 1 }),
    coldRow('500', 'the last of 500 pages of 1,800 characters', { shape: 'page', count: 500 }),
  ],
};
