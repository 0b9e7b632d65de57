import type { Executor } from '../api/executor.js';

interface Registry {
  lastNumber: number;
  readonly pools: Set<WeakRef<Executor>>;
}

/** On the global object, so that the `import` and `require` copies of core share it. */
const KEY = Symbol.for('threadwright.pools');
const holder = globalThis as { [KEY]?: Registry };
if (holder[KEY] === undefined) Object.defineProperty(holder, KEY, { value: { lastNumber: 0, pools: new Set() } });
const registry = holder[KEY]!;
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
