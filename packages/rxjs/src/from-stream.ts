import type { StreamOptions, StreamTaskName, TaskArguments, TaskYield, ThreadPoolExecutor } from '@threadwright/core';
import { Observable } from 'rxjs';
import { checkPool } from './checks.js';
import { deliverAll } from './delivery.js';

/** Runs a generator task at each subscription, and emits what it yields. Unsubscribing ends it, through its `finally`. */
export function fromStream<Tasks, Name extends StreamTaskName<Tasks>>(
  pool: ThreadPoolExecutor<Tasks>,
  name: Name,
  ...input: TaskArguments<Tasks[Name], StreamOptions>
): Observable<TaskYield<Tasks[Name]>> {
  checkPool(pool, 'stream');
  return new Observable((subscriber) => deliverAll(pool, subscriber, pool.stream(name, ...input)));
}
