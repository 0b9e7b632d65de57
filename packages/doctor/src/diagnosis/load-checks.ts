import type { PoolStats } from '@threadwright/core';
import { waitsForKeys } from '../keys.js';
import { count, duration, quote } from '../text.js';
import type { Verdict } from './finding.js';
import type { Observation } from './observation.js';

/** The default queue's limits, which are there to save the process and not to be reached. */
const VAST_CAPACITY = 2 ** 20;
const VAST_BYTES = 2 ** 30;
/** A rough cost of sending a task to a thread and its result back. */
const HANDOVER_MS = 0.003;
const COPY_MS_PER_BYTE = 1e-6;

const KEYS_REMEDY =
  'The queued tasks wait for their orderKey or threadKey, so more threads would not help. Spread the work over more keys, or slow the submitter with submitWhenReady.';

function sizes({ activeCount, maximumPoolSize, tasksPerThread, queueSize, queueCapacity }: PoolStats): string {
  const most = count(maximumPoolSize * tasksPerThread, tasksPerThread === 1 ? 'thread' : 'task');
  return `${activeCount} of at most ${most} active, ${queueSize} of ${queueCapacity} queued`;
}

function remedyForRefusals(seen: Observation): string {
  if (seen.firstState !== 'running') return 'The pool is shut down. Stop the submitters before the pool.';
  if (seen.wasPaused)
    return 'The pool was paused, so its queue filled. Resume it, or stop the submitters for the pause.';
  if (waitsForKeys(seen.last)) return KEYS_REMEDY;
  return 'For bursts, enlarge the queue. For lasting overload, add threads if CPUs are free (see adviseSize), or slow the submitter with submitWhenReady or callerRunsPolicy.';
}

export function saturatedHandoff(seen: Observation): Verdict {
  const { samples, last } = seen;
  // Submitters that wait for room keep every thread busy on purpose.
  const full = samples.filter(
    (stats) => stats.activeCount >= stats.maximumPoolSize * stats.tasksPerThread && stats.waitingCount === 0,
  );
  if (last.queueCapacity > 0 || seen.pool.state !== 'running' || full.length < 0.8 * samples.length) return undefined;
  return {
    code: 'saturated-handoff',
    severity: 'warning',
    summary: 'Every thread is busy and the queue holds nothing, so the next submission is refused.',
    evidence: `At the maximum in ${full.length} of ${samples.length} samples; now ${sizes(last)}.`,
    remedy:
      'The empty queue does not mean spare capacity. Take a thread dump to see what holds the threads, then raise maximumPoolSize, use a bounded queue, or submit with submitWhenReady.',
  };
}

export function manyRefusals(seen: Observation): Verdict {
  const refused = seen.increase('rejectedCount');
  const submitted = refused + Math.max(0, seen.increase('taskCount'));
  if (refused < 5 || refused < 0.01 * submitted) return undefined;
  return {
    code: 'many-refusals',
    severity: seen.turnedAway > 0 ? 'critical' : 'warning',
    summary: 'Many submissions go to the rejection policy.',
    evidence: `${refused} of ${submitted} submissions in ${duration(seen.elapsedMs)}; now ${sizes(seen.last)}.`,
    remedy: remedyForRefusals(seen),
  };
}

export function growingBacklog(seen: Observation): Verdict {
  const backlog = seen.samples.map((stats) => stats.queueSize + stats.waitingCount);
  const quarter = backlog.length / 4;
  // The low point of each quarter must rise. One burst, or a queue that fills and drains, does not do that.
  const lows = [0, 1, 2, 3].map((index) => Math.min(...backlog.slice(index * quarter, (index + 1) * quarter)));
  const rising = lows.every((low, index) => index === 0 || low > lows[index - 1]!);
  const growth = backlog.at(-1)! - backlog[0]!;
  if (seen.wasPaused || quarter < 1 || !rising || growth < Math.max(10, seen.last.poolSize)) return undefined;
  return {
    code: 'growing-backlog',
    severity: seen.finished === 0 ? 'critical' : 'warning',
    summary: 'Tasks arrive faster than they finish.',
    evidence: `The backlog rose steadily from ${backlog[0]} to ${backlog.at(-1)} in ${duration(seen.elapsedMs)}, while ${count(seen.finished, 'task')} completed.`,
    remedy: waitsForKeys(seen.last)
      ? KEYS_REMEDY
      : 'If little completes, take a thread dump. Otherwise add threads or shed load: bound the queue at what fits your latency target (see adviseSize), or set queueTimeoutMs.',
  };
}

export function uselessMaximum({ last }: Observation): Verdict {
  const usable = Math.max(1, last.corePoolSize);
  if (last.growth === 'eager' || last.maximumPoolSize <= usable || last.poolSize > usable) return undefined;
  if (last.queueCapacity < VAST_CAPACITY || last.maxQueuedBytes < VAST_BYTES) return undefined;
  return {
    code: 'useless-maximum',
    severity: 'warning',
    summary: 'maximumPoolSize has no effect, since the pool grows only when its queue is full.',
    evidence: `corePoolSize is ${last.corePoolSize}, maximumPoolSize ${last.maximumPoolSize} and the queue's capacity ${last.queueCapacity}.`,
    remedy: "Set growth: 'eager', bound the queue, or raise corePoolSize to the maximum.",
  };
}

export function tinyTasks({ pool, tasks, elapsedMs, ownerBusyMs }: Observation): Verdict {
  if (!pool.hasThreads) return undefined;
  const culprits = [...tasks].flatMap(([name, { times, inputBytes }]) => {
    // The estimate cannot be more than the owner really spent, which is little if inputs are transferred.
    const totalCostMs = Math.min(times.count * HANDOVER_MS + inputBytes * COPY_MS_PER_BYTE, ownerBusyMs);
    const costMs = totalCostMs / times.count;
    const runMs = times.percentile(0.5);
    // A few tiny tasks do no harm, and a few long ones may pay for the rest.
    const harmless = times.count < 20 || totalCostMs < 0.02 * elapsedMs || times.totalMs > 10 * totalCostMs;
    if (runMs >= costMs || harmless) return [];
    return `Task ${quote(name)} ran ${times.count} times, for a median of ${duration(runMs)}. Handing over its ${Math.round(inputBytes / times.count)} bytes costs an estimated ${duration(costMs)}.`;
  });
  if (culprits.length === 0) return undefined;
  return {
    code: 'tiny-tasks',
    severity: 'warning',
    summary: 'Tasks cost more to send to a thread than to run.',
    evidence: culprits.join('\n'),
    remedy: 'Call the function directly, put many items in one task, or move large inputs with the transfer option.',
  };
}
