import type { BatchObservableResult, Meter } from '@opentelemetry/api';
import type { Executor } from '@threadwright/core';
import { executorType, seriesName } from './conventions.js';
import { createInstruments, type Instruments } from './instruments.js';
import { Series } from './series.js';

/** On the global object, so that the `import` and `require` copies of this package share each meter's registry. */
const REGISTRIES = Symbol.for('threadwright.otel.registries');
const holder = globalThis as { [REGISTRIES]?: WeakMap<Meter, Registry> };

const collected = new FinalizationRegistry<() => void>((leave) => leave());

export interface Membership {
  readonly series: Series;
  leave(): void;
}

/** The series of one meter. One callback reports them all: of two that reported the same series, the last would win. */
export class Registry {
  private readonly instruments: Instruments;
  private readonly series = new Map<string, Series>();

  static of(meter: Meter): Registry {
    holder[REGISTRIES] ??= new WeakMap();
    const registries = holder[REGISTRIES];
    const registry = registries.get(meter) ?? new Registry(meter);
    registries.set(meter, registry);
    return registry;
  }

  private constructor(meter: Meter) {
    this.instruments = createInstruments(meter);
    meter.addBatchObservableCallback((result) => this.collect(result), Object.values(this.instruments.levels));
  }

  join(pool: Executor): Membership {
    const [name, type] = [seriesName(pool), executorType(pool)];
    const key = `${type} ${name}`;
    const series = this.series.get(key) ?? new Series(this.instruments, name, type);
    const reference = new WeakRef(pool);
    const leave = (): void => {
      series.pools.delete(reference);
      collected.unregister(reference);
    };
    this.series.set(key, series);
    series.pools.add(reference);
    collected.register(pool, leave, reference);
    return { series, leave };
  }

  private collect(result: BatchObservableResult): void {
    for (const [key, series] of this.series) {
      if (series.pools.size === 0) this.series.delete(key);
      series.collect(result);
    }
  }
}
