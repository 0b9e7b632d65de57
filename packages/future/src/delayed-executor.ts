import { AsyncPoolExecutor, checkOption, type Executor, type Future } from '@threadwright/core';
import { Scheduler } from '@threadwright/scheduler';

type Schedule = (...args: unknown[]) => Future<unknown>;

/** One for each pool, so that all of its delayed stages share a timer. */
const schedulers = new WeakMap<Executor, Scheduler>();
let common: AsyncPoolExecutor | undefined;

/** Runs the delayed closures that are given no pool, with no limit on how many. */
export function commonPool(): AsyncPoolExecutor {
  if (common?.state !== 'running') {
    common = new AsyncPoolExecutor({ name: 'delayed', corePoolSize: 0, maximumPoolSize: Infinity, growth: 'eager' });
  }
  return common;
}

/** What `CompletableFuture.delayedExecutor` returns. */
export class DelayedExecutor<Pool> {
  readonly delayMs: number;
  readonly pool: Pool;
  readonly #schedule: Schedule;

  /** @internal */
  constructor(delayMs: number, pool: Pool & Executor) {
    this.delayMs = checkOption('delayMs', delayMs, ['a finite number of milliseconds', Number.isFinite, 'range']);
    this.pool = pool;
    const scheduler = schedulers.get(pool) ?? new Scheduler(pool);
    schedulers.set(pool, scheduler);
    this.#schedule = (scheduler.schedule as Schedule).bind(scheduler);
  }

  /** @internal */
  submit(task: unknown, second?: unknown, third?: object): Future<unknown> {
    const { delayMs } = this;
    if (typeof task === 'string') return this.#schedule(task, second, { ...third, delayMs });
    return this.#schedule(task, { ...(second as object | undefined), delayMs });
  }
}
