import { performance } from 'node:perf_hooks';
import { formatThread } from '../dump/format.js';
import { threadDump } from '../dump/thread-dump.js';
import { waitsForKeys } from '../keys.js';
import { standstillMs } from '../standstill.js';
import { count, duration } from '../text.js';
import type { Finding, Verdict } from './finding.js';
import type { Observation } from './observation.js';

/**
 * A watch is too short to tell a stuck task from a slow one. So this goes by the age of the running tasks, unless those
 * that wait are already timing out.
 */
export async function stalled(seen: Observation, afterMs: number, earlier: readonly Finding[]): Promise<Verdict> {
  const { pool, last, timedOutWaiting } = seen;
  const statuses = pool.threads();
  // A thread with one long task may be finishing short ones beside it.
  const stillMs = Math.min(standstillMs(statuses), performance.now() - seen.lastFinishedAt);
  if (pool.state !== 'running' || stillMs <= 0 || seen.wasPaused) return undefined;
  const stoodThroughout = stillMs >= seen.elapsedMs;
  // A stall lasts until a thread moves, and needs no second dump.
  const known = earlier.find(({ code }) => code === 'stalled');
  if (known && stoodThroughout) return known;
  // Tasks that have a place on a shared thread count as active, but cannot start while another blocks that thread.
  const running = statuses.reduce((total, { tasks }) => total + tasks.length, 0);
  const unstarted = Math.max(0, Math.min(...seen.samples.map(({ activeCount }) => activeCount)) - running);
  const waitedForKeys = seen.samples.some(waitsForKeys);
  const waiting = unstarted + (waitedForKeys ? 0 : last.queueSize + last.waitingCount);
  const areTimingOut = timedOutWaiting > 0 && stoodThroughout && !waitedForKeys;
  if (!(waiting > 0 && stillMs >= afterMs) && !areTimingOut) return undefined;
  const { threads } = (await threadDump(pool)).pools[0]!;
  const timeouts = timedOutWaiting > 0 ? ` and ${timedOutWaiting} timed out in the queue` : '';
  return {
    code: 'stalled',
    severity: 'critical',
    summary: 'Tasks are waiting, and no thread has finished one for a long time.',
    evidence: `Each thread has been in its task for ${duration(stillMs)} or more, with ${count(waiting, 'task')} waiting${timeouts}:\n${threads.map(formatThread).join('\n')}`,
    remedy:
      'Look in the stacks for an endless loop or a promise that never settles, and give tasks a timeoutMs. If they are meant to take so long, raise stalledAfterMs.',
  };
}
