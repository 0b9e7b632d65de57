import type { Contender, Figures, Row, Trial } from '../harness/row.js';
import { Cases } from '../measure/cases.js';
import { PER_SECOND, timeSubmissions } from '../measure/throughput.js';
import { peers } from '../pools/peers.js';
import { type Pending, type Pool, type Setup, type Submit, type TaskName, THREADS, withPool } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';
import { ends, type Pair } from '../tasks/tasks.js';

/** One task, submitted again and again with so many in flight. */
export interface Workload {
  readonly task: TaskName;
  readonly inFlight: number;
  cases(trial: Trial): Cases;
}

export type Measure<Opened extends Pool = Pool> = (pool: Opened, trial: Trial) => Promise<Figures>;

export const IN_FLIGHT = 256;

export function pairs(): Cases<Pair> {
  return new Cases(1021, (id) => ({ input: { a: id, b: id + 1 }, expected: 2 * id + 1 }));
}

export const tiny: Workload = { task: 'add', inFlight: IN_FLIGHT, cases: pairs };

/** Sends a value and gets it back. An object needs an `id`. */
export function echoing(inFlight: number, make: (id: number) => unknown): Workload {
  const echoed = (id: number) => {
    const input = make(id);
    return { input, expected: input };
  };
  return { task: 'echo', inFlight, cases: () => new Cases(inFlight + 1, echoed) };
}

/** Copies bytes in and gets a number back. */
export function copying(inFlight: number, size: number): Workload {
  const filled = (id: number) => {
    const input = new Uint8Array(size).fill(id + 1);
    return { input, expected: ends(input) };
  };
  return { task: 'ends', inFlight, cases: () => new Cases(inFlight + 1, filled) };
}

export function submitting({ task, inFlight, cases }: Workload): Measure {
  return (pool, trial) => timeSubmissions(trial, pool.task(task), cases(trial), inFlight);
}

/** Enters a pool for a row: `measure` gets it with all of its threads started. */
export function contender<Opened extends Pool>(
  setup: Setup<Opened>,
  measure: Measure<Opened>,
  threads = THREADS,
): Contender {
  const { library, settings } = setup;
  return { library, settings, run: (trial) => withPool(setup, threads, (pool) => measure(pool, trial)) };
}

/** A row on which each of `setups` does the very same thing. */
export function among(setups: readonly Setup[], id: string, title: string, measure: Measure, threads = THREADS): Row {
  return { id, title, metrics: [PER_SECOND], contenders: setups.map((setup) => contender(setup, measure, threads)) };
}

export function sameForAll(id: string, title: string, measure: Measure, threads = THREADS): Row {
  return among([threadwright(), ...peers], id, title, measure, threads);
}

/** A row on which the peers do the nearest thing that they can. */
export function besideNearest(id: string, title: string, own: Contender, nearest: Measure): Row {
  return { id, title, metrics: [PER_SECOND], contenders: [own, ...peers.map((setup) => contender(setup, nearest))] };
}

/** For a feature that the peers lack: they run the tiny tasks plainly, paying nothing for it. */
export function besidePlainPeers(id: string, title: string, own: Contender): Row {
  return { ...besideNearest(id, title, own, submitting(tiny)), heat: 'tiny' };
}

/** Submits the tiny tasks' pairs through any call that resolves to their sum. */
export function addingWith<Opened extends Pool>(
  call: (pool: Opened) => (pair: Pair) => Pending,
  inFlight = IN_FLIGHT,
): Measure<Opened> {
  return (pool, trial) => timeSubmissions(trial, call(pool) as Submit, pairs(), inFlight);
}
