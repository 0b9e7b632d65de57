import type { Group } from '../harness/row.js';
import { Cases, check } from '../measure/cases.js';
import { Meter, stopwatch } from '../measure/meter.js';
import { closedLoop, type Drive, throughput } from '../measure/throughput.js';
import { shortlist } from '../pools/peers.js';
import { threadwright } from '../pools/threadwright.js';
import { scramble } from '../tasks/tasks.js';
import { among, IN_FLIGHT, type Measure } from './workloads.js';

/** The search runs over powers of two: from about 0.1 µs of work to about 400. */
const SHORTEST = 6;
const LONGEST = 18;
/** Leaves an interval of 7%. */
const HALVINGS = 7;

function casesOf(power: number): Cases<Parameters<typeof scramble>[0]> {
  const steps = Math.round(2 ** power);
  const base = scramble({ steps, id: 0 });
  return new Cases(IN_FLIGHT + 1, (id) => ({ input: { steps, id }, expected: base + id }));
}

function onMainThread(power: number): Drive {
  const cases = casesOf(power);
  return async (meter) => {
    for (; meter.running; meter.add(1)) {
      const { input, expected } = cases.next();
      check(scramble(input), expected);
    }
  };
}

async function microsPerTask(drive: Drive, durationMs: number): Promise<number> {
  const meter = new Meter(durationMs, 64);
  const elapsed = stopwatch();
  await drive(meter);
  return (elapsed().wallMs * 1000) / meter.count;
}

/** Bisects for the length of task at which the pool finishes as many in a second as a plain loop does. */
const search: Measure = async (pool, trial) => {
  const onPool = (power: number) => closedLoop(pool.task('scramble'), casesOf(power), IN_FLIGHT);
  await throughput({ ...trial, durationMs: trial.durationMs / 2 }, onPool(SHORTEST + 2));
  const alone = (power: number) => microsPerTask(onMainThread(power), trial.durationMs / 20);
  await alone(SHORTEST + 2);

  let [loses, wins] = [SHORTEST, LONGEST];
  for (let halving = 0; halving < HALVINGS; halving++) {
    const middle = (loses + wins) / 2;
    if ((await microsPerTask(onPool(middle), trial.durationMs / 4)) < (await alone(middle))) wins = middle;
    else loses = middle;
  }
  if (wins === LONGEST) throw new Error('slower than a plain loop at every length of task');
  return { micros: await alone(wins) };
};

export const breakEven: Group = {
  id: 'break-even',
  title: 'The shortest task that is worth sending to a pool',
  everyPeer: true,
  rows: [
    {
      ...among([threadwright(), ...shortlist], 'break-even', 'numbers in and out, 256 in flight', search),
      metrics: [{ key: 'micros', unit: 'µs of work', better: 'lower' }],
      usualBest: 'poolifier',
    },
  ],
};
