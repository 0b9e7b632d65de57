/** Counts finished work and says when the time is up, with no timer, since a chain of microtasks would starve one. */
export class Meter {
  count = 0;
  running = true;
  readonly #deadline: number;
  readonly #stride: number;
  #nextLook = 0;

  /** Reads the clock once in `stride` units of work: a reading costs a tenth of a fast pool's task. */
  constructor(durationMs: number, stride: number) {
    this.#deadline = performance.now() + durationMs;
    this.#stride = Math.ceil(stride);
  }

  add(units: number): void {
    this.count += units;
    if (this.count < this.#nextLook) return;
    this.#nextLook = this.count + this.#stride;
    this.running = performance.now() < this.#deadline;
  }
}

/** Starts timing. The returned function gives the time since, on the wall and on all of the process's threads. */
export function stopwatch(): () => { wallMs: number; cpuMs: number } {
  const cpuAtStart = process.cpuUsage();
  const start = performance.now();
  return () => {
    const wallMs = performance.now() - start;
    const { user, system } = process.cpuUsage(cpuAtStart);
    return { wallMs, cpuMs: (user + system) / 1000 };
  };
}

/** The value that this share of the samples does not exceed. */
export function percentile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1]!;
}
