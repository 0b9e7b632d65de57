const SAMPLE_SIZE = 2048;

/** How long tasks ran, in bounded memory: exact totals, and the latest times for percentiles. */
export class RunTimes {
  count = 0;
  totalMs = 0;
  private readonly latest: number[] = [];

  add(ms: number): void {
    this.latest[this.count++ % SAMPLE_SIZE] = ms;
    this.totalMs += ms;
  }

  percentile(share: number): number {
    return this.latest.toSorted((a, b) => a - b)[Math.ceil(share * this.latest.length) - 1]!;
  }
}
