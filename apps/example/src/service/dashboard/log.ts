import type { Executor } from '@threadwright/core';
import { poolEvents } from '@threadwright/rxjs';
import { filter, map, merge, type Observable } from 'rxjs';
import type { LogLine } from './messages.js';

const BAD_EXITS = ['crashed', 'killed', 'start-failed'];

/** Threads that come and go, and tasks that fail. */
export function log(pool: Executor): Observable<LogLine> {
  const line = (text: string, bad: boolean): LogLine => ({ time: Date.now(), text, bad });
  return merge(
    poolEvents(pool, 'thread-started').pipe(map(({ thread }) => line(`${thread.name} started`, false))),
    poolEvents(pool, 'thread-exited').pipe(
      map(({ thread, reason }) => line(`${thread.name} exited: ${reason}`, BAD_EXITS.includes(reason))),
    ),
    poolEvents(pool, 'ended').pipe(
      filter(({ status }) => status === 'failed'),
      map(({ task, error }) => line(`${task.name} failed: ${String(error).slice(0, 200)}`, true)),
    ),
  );
}
