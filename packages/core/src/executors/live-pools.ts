import type { Executor } from '../api/executor.js';
import { processWide } from '../platform/process-wide.js';

const registry = processWide('pools', () => ({ lastNumber: 0, pools: new Set<WeakRef<Executor>>() }));
const collected = new FinalizationRegistry<WeakRef<Executor>>((reference) => registry.pools.delete(reference));

export function nextPoolName(): string {
  return `pool-${++registry.lastNumber}`;
}

export function addLivePool(pool: Executor): void {
  const reference = new WeakRef(pool);
  registry.pools.add(reference);
  collected.register(pool, reference);
}

/** The pools of this thread that have not terminated, oldest first. The list does not keep them from being collected. */
export function livePools(): Executor[] {
  return [...registry.pools]
    .flatMap((reference) => reference.deref() ?? [])
    .filter((pool) => pool.state !== 'terminated');
}
