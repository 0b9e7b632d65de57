export interface MemorySample {
  /** The owner's JavaScript heap and buffers, after a full collection. Leaves out what threads share. */
  readonly heap: number;
  /** The whole process, threads included. */
  readonly resident: number;
  /** All buffers. Each live thread reserves some megabytes here, so only figures with no threads can be compared. */
  readonly buffers: number;
}

const MIB = 2 ** 20;

/** The growth that is put down to noise. Resident memory swings with the number of live threads. */
const ALLOWED: MemorySample = { heap: 4 * MIB, resident: 64 * MIB, buffers: 4 * MIB };

export function sampleMemory(): MemorySample {
  // Buffers that one collection frees leave the figures only during the next.
  gc!();
  gc!();
  const { heapUsed, external, arrayBuffers, rss } = process.memoryUsage();
  return { heap: heapUsed + external, resident: rss, buffers: arrayBuffers };
}

/** Compares the lowest sample of the last quarter with that of the second. The first is for warming up. */
export function memoryTrend(samples: readonly MemorySample[], kind: keyof MemorySample) {
  const lowestMib = (quarter: number): number => {
    const part = samples.slice((samples.length * quarter) / 4, (samples.length * (quarter + 1)) / 4);
    return Math.min(...part.map((sample) => sample[kind])) / MIB;
  };
  const [earlyMib, lateMib] = [lowestMib(1), lowestMib(3)];
  return { earlyMib, lateMib, isFlat: lateMib - earlyMib <= ALLOWED[kind] / MIB };
}

/** Compares the buffers before the pool was made with those after it has terminated. */
export function buffersKept(before: MemorySample, after: MemorySample) {
  const keptMib = (after.buffers - before.buffers) / MIB;
  return { keptMib, isFlat: keptMib <= ALLOWED.buffers / MIB };
}
