import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';

export interface WatchOptions {
  /** How long to watch. Default 1,000. */
  durationMs?: number | undefined;
  /** Ends the watch early. The result then covers what was seen until then. */
  signal?: AbortSignal | undefined;
}

export interface WatchSettings extends WatchOptions {
  /** Default true. */
  keepsProcessAlive?: boolean;
}

/** Calls `look` now, at the end, and at even steps between. Resolves to the time that it took. */
export async function watch(settings: WatchSettings, steps: number, look: () => void): Promise<number> {
  const { durationMs = 1000, signal, keepsProcessAlive = true } = settings;
  const start = performance.now();
  look();
  for (let step = 1; step <= steps; step++) {
    const delayMs = Math.max(0, start + (durationMs * step) / steps - performance.now());
    // It rejects only when the signal aborts.
    await sleep(delayMs, undefined, { signal, ref: keepsProcessAlive }).catch(() => {});
    look();
    if (signal?.aborted) break;
  }
  return performance.now() - start;
}
