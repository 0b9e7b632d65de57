import type { Figures, Metric, Trial } from '../harness/row.js';
import type { Submit } from '../pools/pool.js';
import { type Cases, check, checkDeeply } from './cases.js';
import { Meter, stopwatch } from './meter.js';

export const PER_SECOND: Metric = { key: 'perSecond', unit: 'tasks/s', better: 'higher' };

/** Works while the meter runs, adds each checked result to it, and resolves when none is outstanding. */
export type Drive = (meter: Meter) => Promise<unknown>;

/** A slice of the warm-up, and the least CPU time of the whole, as shares of the duration. */
const SLICE_SHARE = 0.25;
const CPU_SHARE = 0.75;
const MOST_SLICES = 12;
const STILL_IMPROVING = 1.1;

/**
 * Runs slices until the rate stops rising, and resolves to the best rate in units a millisecond. A fixed time would
 * favour whichever pool has the least code to compile, and more so on a slow machine.
 */
async function warmUp(durationMs: number, drive: Drive): Promise<number> {
  const total = stopwatch();
  let best = 0;
  for (let slice = 0; slice < MOST_SLICES; slice++) {
    const meter = new Meter(durationMs * SLICE_SHARE, best);
    const elapsed = stopwatch();
    await drive(meter);
    const rate = meter.count / elapsed().wallMs;
    if (rate < best * STILL_IMPROVING && total().cpuMs >= durationMs * CPU_SHARE) break;
    best = Math.max(best, rate);
  }
  return best;
}

/** Warms up, then times `drive` from its first submission to its last result. */
export async function throughput({ durationMs }: Trial, drive: Drive): Promise<Figures> {
  const unitsPerMs = await warmUp(durationMs, drive);
  const meter = new Meter(durationMs, unitsPerMs);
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
