import type { RejectionPolicy } from '@threadwright/core';

/** Refuses with a `RejectedExecutionError`. This is what a pool does with no policy. */
export function abortPolicy(): RejectionPolicy {
  return {
    rejected(rejection) {
      throw rejection.toError();
    },
  };
}

/**
 * Runs the task inside the call that submits it, which slows the caller down. `tasks` is the task module as the caller
 * imported it. An `AsyncPoolExecutor` needs none.
 */
export function callerRunsPolicy(tasks?: object): RejectionPolicy {
  if (tasks !== undefined && (Object(tasks) !== tasks || tasks instanceof URL || tasks instanceof Promise)) {
    throw new TypeError(
      `callerRunsPolicy takes the task module itself (import * as tasks from ...), not ${String(tasks)}`,
    );
  }
  return { rejected: (rejection) => rejection.runOnCaller(tasks) };
}

/** Drops the new task. Its future rejects, but not as an unhandled rejection. */
export function discardPolicy(): RejectionPolicy {
  return { rejected() {} };
}

/**
 * Drops queued tasks until the new one fits: the oldest first or, on a priority queue, the one that would run last.
 * After shutdown, or with nothing queued, it drops the new task.
 */
export function discardOldestPolicy(): RejectionPolicy {
  return {
    rejected(rejection) {
      if (rejection.reason === 'shutdown') return;
      // Threads may have claimed the whole queue since the refusal, which leaves room and nothing to evict.
      for (let evicted = true; evicted; ) {
        evicted = rejection.evictOldest();
        if (rejection.retry()) return;
      }
    },
  };
}
