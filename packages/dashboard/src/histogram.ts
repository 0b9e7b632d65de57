/** Each bucket is 4.4% wider than the last, so its middle is within about 2% of every time in it. */
const BUCKETS_PER_DOUBLING = 16;
const LEAST_MS = 0.001;
/** From a microsecond to 19 hours. */
const BUCKETS = 36 * BUCKETS_PER_DOUBLING;

/** Times, in fixed memory. Node's own histogram takes a native call for each, which a small task would feel. */
export class Histogram {
  #count = 0;
  #totalMs = 0;
  readonly #buckets = new Float64Array(BUCKETS);

  get mean(): number | null {
    return this.#count === 0 ? null : this.#totalMs / this.#count;
  }

  add(ms: number): void {
    const bucket = ms > LEAST_MS ? Math.floor(Math.log2(ms / LEAST_MS) * BUCKETS_PER_DOUBLING) : 0;
    this.#buckets[Math.min(bucket, BUCKETS - 1)]!++;
    this.#count++;
    this.#totalMs += ms;
  }

  percentile(share: number): number | null {
    if (this.#count === 0) return null;
    let remaining = Math.ceil(share * this.#count);
    const bucket = this.#buckets.findIndex((count) => {
      remaining -= count;
      return remaining <= 0;
    });
    return LEAST_MS * 2 ** ((bucket + 0.5) / BUCKETS_PER_DOUBLING);
  }
}
