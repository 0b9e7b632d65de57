import { performance } from 'node:perf_hooks';
import { formatThread } from '../dump/format.js';
import { threadDump } from '../dump/thread-dump.js';
import { count, duration } from '../text.js';
import type { Verdict } from './finding.js';
import type { Observation } from './observation.js';

/** Goes by the age of the running tasks, since a watch is too short to tell a stuck task from a slow one. */
export async function stalled({ pool, last }: Observation, afterMs: number): Promise<Verdict> {
  const waiting = last.queueSize + last.waitingCount;
  if (pool.state !== 'running' || waiting === 0) return undefined;
  const now = performance.now();
  if (pool.threads().some(({ startedAt = now }) => now - startedAt < afterMs)) return undefined;
  const { threads } = (await threadDump(pool)).pools[0]!;
  return {
    code: 'stalled',
    severity: 'critical',
    summary: 'Tasks are waiting, and no thread has finished one for a long time.',
    evidence: `Each thread has been in its task for over ${duration(afterMs)}, with ${count(waiting, 'task')} waiting:\n${threads.map(formatThread).join('\n')}`,
    remedy:
      'Look in the stacks for an endless loop or a promise that never settles, and give tasks a timeoutMs. If they are meant to take so long, raise stalledAfterMs.',
  };
}
