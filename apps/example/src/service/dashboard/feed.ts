import type { Executor } from '@threadwright/core';
import { diagnose } from '@threadwright/doctor';
import { poolStats } from '@threadwright/rxjs';
import {
  auditTime,
  catchError,
  defer,
  EMPTY,
  exhaustMap,
  finalize,
  map,
  merge,
  type Observable,
  ReplaySubject,
  repeat,
  scan,
  takeUntil,
  timer,
} from 'rxjs';
import type { Jobs } from '../jobs.js';
import type { PoolOptions } from '../render-pool.js';
import type { Drills } from './drills.js';
import { log } from './log.js';
import type { Message, RequestView, ThreadView } from './messages.js';
import { samples } from './samples.js';

const STATUS_MS = 250;
const SAMPLE_MS = 1000;
const KEPT_SAMPLES = 60;
const DIAGNOSIS_MS = 3000;

export interface FeedSources {
  readonly options: PoolOptions;
  readonly pool: Executor;
  readonly jobs: Jobs;
  readonly drills: Drills;
  readonly requests: Observable<RequestView>;
  /** Ends the feed. */
  readonly stopping: Observable<void>;
}

/** All that the page shows. It is measured once, however many pages are open, and a new one gets the recent past. */
export function createFeed({ options, pool, jobs, drills, requests, stopping }: FeedSources): Observable<Message> {
  const status = poolStats(pool, STATUS_MS).pipe(
    map(({ corePoolSize, maximumPoolSize, queueCapacity, queueSize }) => ({
      queue: options.queue,
      policy: options.policy,
      sizes: { corePoolSize, maximumPoolSize, queueCapacity },
      queued: queueSize,
      threads: [pool, jobs.pool].flatMap(describeThreads),
      drills: drills.running,
    })),
  );
  const watch = new AbortController();
  const findings = defer(() => diagnose(pool, { durationMs: DIAGNOSIS_MS, signal: watch.signal })).pipe(
    repeat(),
    finalize(() => watch.abort()),
  );
  const pendingJobs = timer(0, SAMPLE_MS).pipe(exhaustMap(() => jobs.backlog.size()));

  function publish<Key extends keyof Message>(key: Key, values: Observable<Message[Key]>, kept = 1) {
    const messages = new ReplaySubject<Message>(kept);
    values
      .pipe(
        map((value) => ({ [key]: value })),
        // A panel that breaks must not take the service with it.
        catchError((error) => {
          pool.reportError(error);
          return EMPTY;
        }),
        takeUntil(stopping),
      )
      .subscribe(messages);
    return messages;
  }

  return merge(
    publish('status', status),
    publish('sample', samples(pool, SAMPLE_MS), KEPT_SAMPLES),
    publish('findings', findings),
    publish('pendingJobs', pendingJobs),
    publish('log', latest(merge(log(pool), log(jobs.pool)), 30)),
    publish('requests', latest(requests, 8)),
  );
}

/** The last `count` items, newest first, at a pace that a page can keep. */
function latest<Item>(items: Observable<Item>, count: number): Observable<Item[]> {
  return items.pipe(
    scan((kept: Item[], item) => [item, ...kept.slice(0, count - 1)], []),
    auditTime(STATUS_MS),
  );
}

function describeThreads(pool: Executor): ThreadView[] {
  return pool.threads().map(({ name, state, task, startedAt, completedTaskCount }) => ({
    name,
    state,
    task: task?.name,
    runningMs: startedAt === undefined ? undefined : performance.now() - startedAt,
    completed: completedTaskCount,
  }));
}
