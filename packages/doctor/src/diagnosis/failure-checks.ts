import { count, describeError, duration, quote } from '../text.js';
import type { Verdict } from './finding.js';
import type { Observation } from './observation.js';

function lastFailure({ lastFailure }: Observation): string {
  if (lastFailure === undefined) return '';
  return ` Task ${quote(lastFailure.taskName)} failed last, with ${describeError(lastFailure.error)}`;
}

export function threadChurn(seen: Observation): Verdict {
  if (!seen.pool.hasThreads || seen.restarts < 2) return undefined;
  const { allowCoreThreadTimeOut, keepAliveMs, corePoolSize } = seen.last;
  return {
    code: 'thread-churn',
    severity: 'warning',
    summary: 'Threads retire as idle and are started again, over and over.',
    evidence: `${count(seen.exitCount('idle'), 'thread')} retired and the pool grew back ${seen.restarts} times in ${duration(seen.elapsedMs)}. keepAliveMs is ${keepAliveMs} and corePoolSize ${corePoolSize}.`,
    remedy: `Each start loads the task module anew. Raise keepAliveMs above the gaps between bursts, or ${allowCoreThreadTimeOut ? 'turn off allowCoreThreadTimeOut' : 'raise corePoolSize'}.`,
  };
}

export function crashLoop(seen: Observation): Verdict {
  const [crashes, failedStarts] = [seen.exitCount('crashed'), seen.exitCount('start-failed')];
  // The pool pauses between failed starts, so a short watch may see only one.
  const cannotStart = failedStarts > 0 && seen.pool.threads().every(({ state }) => state === 'starting');
  if (crashes + failedStarts < 2 && !cannotStart) return undefined;
  const { last } = seen.exits.get(crashes >= failedStarts ? 'crashed' : 'start-failed')!;
  return {
    code: 'crash-loop',
    severity: 'critical',
    summary: 'Threads keep dying.',
    evidence: `${count(crashes, 'thread')} crashed and ${failedStarts} failed to start in ${duration(seen.elapsedMs)}. ${describeError(last.error)}`,
    remedy:
      crashes >= failedStarts
        ? 'Look for process.exit, an exception in a callback, an unhandled rejection or a heap limit. Do not resubmit an input that kills its thread.'
        : "The task module or a plugin's set-up fails. Import the module by itself to see the error.",
  };
}

export function ignoredInterrupts(seen: Observation): Verdict {
  const killed = seen.exitCount('killed');
  if (killed < 2) return undefined;
  return {
    code: 'ignored-interrupts',
    severity: 'warning',
    summary: 'Threads are replaced because their tasks run on after a timeout or a cancellation.',
    evidence: `${killed} threads were killed in ${duration(seen.elapsedMs)}. interruptGraceMs is ${seen.last.interruptGraceMs}.`,
    remedy: 'Call context.throwIfInterrupted() in long loops, and pass context.signal to what the task awaits.',
  };
}

/** Looks at the pool's whole life too, since nobody knows when to watch for failures that nobody hears of. */
export function unobservedFailures(seen: Observation): Verdict {
  const { uncaughtErrorCount, completedTaskCount } = seen.last;
  const recent = seen.increase('uncaughtErrorCount');
  if (recent === 0 && uncaughtErrorCount <= 0.01 * completedTaskCount) return undefined;
  return {
    code: 'unobserved-failures',
    severity: 'warning',
    summary: 'There are failures that no caller hears of: they reach only onUncaughtError.',
    evidence: `${count(uncaughtErrorCount, 'such failure')} against ${completedTaskCount} completed tasks, ${recent} of them in the last ${duration(seen.elapsedMs)}.${lastFailure(seen)}`,
    remedy:
      'Make sure that onUncaughtError writes to your log; by default it prints to stderr. Use submit in place of execute where the caller should know.',
  };
}

/** A `catch` that swallows errors cannot be seen from here, but a pool whose callers shrug off so many can. */
export function failingTasks(seen: Observation): Verdict {
  const { failures } = seen;
  const completed = seen.increase('completedTaskCount');
  if (failures - seen.increase('uncaughtErrorCount') < 5 || failures < 0.25 * completed) return undefined;
  return {
    code: 'failing-tasks',
    severity: 'critical',
    summary: 'A large share of the tasks fail, and only their futures are told.',
    evidence: `${failures} of ${completed} tasks failed in ${duration(seen.elapsedMs)}.${lastFailure(seen)}`,
    remedy:
      'If your log does not show them, look for an empty catch or an unread result of invokeAll or Promise.allSettled. A plugin with afterExecute can log every failure.',
  };
}
