import type { Figures, Metric, Trial } from '../harness/row.js';
import type { Submit } from '../pools/pool.js';
import { type Cases, check, checkDeeply } from './cases.js';
import { Meter, stopwatch } from './meter.js';

export const PER_SECOND: Metric = { key: 'perSecond', unit: 'tasks/s', better: 'higher' };

/** Works while the meter runs, adds each checked result to it, and resolves when none is outstanding. */
export type Drive = (meter: Meter) => Promise<unknown>;

const WARM_UP_SHARE = 0.5;

/** Warms up, then times `drive` from its first submission to its last result. */
export async function throughput({ durationMs }: Trial, drive: Drive): Promise<Figures> {
  const warmUp = new Meter(durationMs * WARM_UP_SHARE, 1);
  await drive(warmUp);

  const meter = new Meter(durationMs, Math.ceil(warmUp.count / 500));
  const elapsed = stopwatch();
  await drive(meter);
  const { wallMs, cpuMs } = elapsed();
  return { perSecond: (meter.count * 1000) / wallMs, cpuMicrosPerTask: (cpuMs * 1000) / meter.count };
}

/** Runs `count` loops at once. */
export function lanes(count: number, lane: Drive): Drive {
  return (meter) => Promise.all(Array.from({ length: count }, () => lane(meter)));
}

/** The loop behind most rows: each result is checked, and answered with a new submission. */
export function closedLoop(submit: Submit, cases: Cases, inFlight: number): Drive {
  // Callbacks, since `await` would charge a thenable or a Promise subclass two more ticks than a plain Promise.
  return lanes(
    inFlight,
    (meter) =>
      new Promise<void>((resolve, reject) => {
        let expected: unknown;
        const send = () => {
          const next = cases.next();
          expected = next.expected;
          submit(next.input).then(receive, reject);
        };
        const receive = (result: unknown) => {
          try {
            check(result, expected);
            meter.add(1);
            if (meter.running) send();
            else resolve();
          } catch (error) {
            reject(error);
          }
        };
        send();
      }),
  );
}

/** Times the closed loop, then compares whole results while the same code is still hot. */
export async function timeSubmissions(trial: Trial, submit: Submit, cases: Cases, inFlight: number): Promise<Figures> {
  const figures = await throughput(trial, closedLoop(submit, cases, inFlight));
  await Promise.all(
    cases.take(inFlight).map(async ({ input, expected }) => checkDeeply(await submit(input), expected)),
  );
  return figures;
}

/** Runs one batch after another. `batch` checks its results, and resolves to the units of work that it did. */
export function batches(batch: () => Promise<number>): Drive {
  return async (meter) => {
    while (meter.running) meter.add(await batch());
  };
}
