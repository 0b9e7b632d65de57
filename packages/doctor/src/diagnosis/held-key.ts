import { performance } from 'node:perf_hooks';
import { waitsForKeys } from '../keys.js';
import { count, duration, quote } from '../text.js';
import type { Verdict } from './finding.js';
import type { Observation } from './observation.js';

/** The key itself is left out of the evidence, since it is often a customer's id. */
export function heldKey({ pool, last }: Observation, afterMs: number): Verdict {
  if (pool.state !== 'running' || !waitsForKeys(last)) return undefined;
  const running = pool.threads().flatMap(({ tasks }) => tasks);
  const now = performance.now();
  const old = running.filter(({ startedAt }) => now - startedAt >= afterMs).sort((a, b) => a.startedAt - b.startedAt);
  for (const option of ['orderKey', 'threadKey'] as const) {
    const holders = old.filter((task) => task[option] !== undefined);
    // Listing the queue takes time in proportion to its length.
    if (holders.length === 0) continue;
    const queued = pool.queuedTasks().map((task) => task[option]);
    const wanted = new Set(queued);
    const holder = holders.find((task) => wanted.has(task[option]));
    if (holder === undefined) continue;
    const waiting = queued.filter((key) => key === holder[option]).length;
    return {
      code: 'held-key',
      severity: 'warning',
      summary: 'Tasks wait behind a long one with the same key, though the pool has room to run more.',
      evidence: `Task ${quote(holder.name)} #${holder.id} has run for ${duration(now - holder.startedAt)}, with ${count(waiting, 'task')} waiting for its ${option}.`,
      remedy:
        'More threads would not help. Take a thread dump to see whether it hangs, and give tasks a timeoutMs. If they are meant to take so long, raise stalledAfterMs.',
    };
  }
  return undefined;
}
