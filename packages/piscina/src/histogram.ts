import { createHistogram } from 'node:perf_hooks';

const PERCENTILES = {
  p0_001: 0.001,
  p0_01: 0.01,
  p0_1: 0.1,
  p1: 1,
  p2_5: 2.5,
  p10: 10,
  p25: 25,
  p50: 50,
  p75: 75,
  p90: 90,
  p97_5: 97.5,
  p99: 99,
  p99_9: 99.9,
  p99_99: 99.99,
  p99_999: 99.999,
};

/** In milliseconds. */
export type HistogramSummary = Record<'average' | 'mean' | 'stddev' | 'min' | 'max' | keyof typeof PERCENTILES, number>;

export interface PiscinaHistogram {
  runTime: HistogramSummary;
  waitTime: HistogramSummary;
  resetRunTime(): void;
  resetWaitTime(): void;
}

/** Node's histograms hold whole numbers from 1, so this one counts in microseconds. */
export class Durations {
  readonly #micros = createHistogram();

  record(ms: number): void {
    this.#micros.record(Math.max(1, Math.trunc(ms * 1000)));
  }

  reset(): void {
    this.#micros.reset();
  }

  get totalMs(): number {
    const { count, mean } = this.#micros;
    return count === 0 ? 0 : (count * mean) / 1000;
  }

  summary(): HistogramSummary {
    const { mean, stddev, min, max } = this.#micros;
    const percentiles = Object.entries(PERCENTILES).map(([key, rank]) => [key, this.#micros.percentile(rank)] as const);
    const figures = [...Object.entries({ average: mean, mean, stddev, min, max }), ...percentiles];
    return Object.fromEntries(figures.map(([key, micros]) => [key, micros / 1000])) as HistogramSummary;
  }
}

export interface Timings {
  readonly run: Durations;
  readonly wait: Durations;
}

/** With no timings the summaries are undefined, though piscina's types do not say so. */
export function histogramOf(timings: Timings | undefined): PiscinaHistogram {
  return {
    get runTime() {
      return timings?.run.summary() as HistogramSummary;
    },
    get waitTime() {
      return timings?.wait.summary() as HistogramSummary;
    },
    resetRunTime: () => timings?.run.reset(),
    resetWaitTime: () => timings?.wait.reset(),
  };
}
