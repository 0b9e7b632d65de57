import {
  checkOption,
  type Executor,
  optionRules,
  type Plugin,
  type RejectionReason,
  type TaskEnd,
  type TaskInfo,
  type TaskStart,
  type ThreadEnd,
  type ThreadInfo,
} from '@threadwright/core';
import { Observable } from 'rxjs';
import { checkPool } from './checks.js';

export type PoolEvent =
  | { readonly type: 'submitted'; readonly task: TaskInfo }
  | { readonly type: 'rejected'; readonly task: TaskInfo; readonly reason: RejectionReason }
  | ({ readonly type: 'started'; readonly task: TaskInfo } & TaskStart)
  | ({ readonly type: 'ended'; readonly task: TaskInfo } & TaskEnd)
  | { readonly type: 'thread-started'; readonly thread: ThreadInfo }
  | ({ readonly type: 'thread-exited'; readonly thread: ThreadInfo } & ThreadEnd)
  | { readonly type: 'shutdown' }
  | { readonly type: 'terminated' };

export type PoolEventType = PoolEvent['type'];

/** The hook behind each type of event. Only those asked for are attached, since the pool skips work for the rest. */
const HOOKS: Record<PoolEventType, (emit: (event: PoolEvent) => void) => Plugin> = {
  submitted: (emit) => ({ onSubmit: (task) => emit({ type: 'submitted', task }) }),
  rejected: (emit) => ({ onRejected: (task, reason) => emit({ type: 'rejected', task, reason }) }),
  started: (emit) => ({ beforeExecute: (task, start) => emit({ type: 'started', task, ...start }) }),
  ended: (emit) => ({ afterExecute: (task, end) => emit({ type: 'ended', task, ...end }) }),
  'thread-started': (emit) => ({ onThreadStart: (thread) => emit({ type: 'thread-started', thread }) }),
  'thread-exited': (emit) => ({ onThreadExit: (thread, end) => emit({ type: 'thread-exited', thread, ...end }) }),
  shutdown: (emit) => ({ onShutdown: () => emit({ type: 'shutdown' }) }),
  terminated: (emit) => ({ terminated: () => emit({ type: 'terminated' }) }),
};
const ALL_TYPES = Object.keys(HOOKS) as PoolEventType[];

/** What happens in the pool from subscription on: the given types of event, or all. Completes once it has terminated. */
export function poolEvents<Type extends PoolEventType = PoolEventType>(
  pool: Executor,
  ...types: Type[]
): Observable<Extract<PoolEvent, { type: Type }>>;
export function poolEvents(pool: Executor, ...types: PoolEventType[]): Observable<PoolEvent> {
  checkPool(pool, 'use');
  for (const type of types) checkOption('An event type', type, optionRules.oneOf(...ALL_TYPES));
  return new Observable((subscriber) => {
    if (pool.state === 'terminated') return subscriber.complete();
    const plugin: Plugin = { onAttach: () => () => subscriber.complete() };
    for (const type of types.length > 0 ? types : ALL_TYPES) {
      Object.assign(
        plugin,
        HOOKS[type]((event) => subscriber.next(event)),
      );
    }
    return pool.use(plugin);
  });
}
