import { type Executor, livePools } from '@threadwright/core';
import { type FindingWatch, watchFindings } from '@threadwright/doctor';
import type { State } from './messages.js';
import type { Settings } from './options.js';
import { detailOf, type PoolSource, summaryOf } from './pool-views.js';
import { Recorder } from './recorder.js';

const SAMPLE_MS = 1000;
const DIAGNOSIS_MS = 2000;
/** Counted in samples and not in time, so that a process that was blocked does not take its viewers for gone. */
const SAMPLES_AFTER_LAST_VIEW = 10;

/** Measures the pools, once for all viewers, and only while there is one. It keeps no forgotten pool alive. */
export class Monitor {
  readonly #settings: Settings;
  readonly #labels = new WeakMap<Executor, string>();
  readonly #recorders = new WeakMap<Executor, Recorder>();
  #running: { readonly timer: NodeJS.Timeout; readonly watch: FindingWatch } | undefined;
  #unviewedSamples = 0;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  find(label: string | null): Executor | undefined {
    return this.#pools().find((pool) => this.#labels.get(pool) === label);
  }

  /** Starts measuring, or keeps it going. */
  view(label: string | null): Pick<State, 'pools' | 'shown'> {
    this.#unviewedSamples = 0;
    this.#running ??= { timer: setInterval(() => this.#sample(), SAMPLE_MS).unref(), watch: this.#startWatch() };
    const { watch } = this.#running;
    const sources = this.#pools().map(
      (pool): PoolSource => ({
        pool,
        label: this.#labels.get(pool)!,
        recorder: this.#recorders.get(pool) ?? this.#startRecorder(pool),
        findings: watch.findings(pool),
      }),
    );
    const shown = sources.find((source) => source.label === label) ?? sources[0];
    return { pools: sources.map(summaryOf), shown: shown ? detailOf(shown) : null };
  }

  stop(): void {
    clearInterval(this.#running?.timer);
    this.#running?.watch.stop();
    this.#running = undefined;
    // A pool that has terminated has detached its plugins itself.
    for (const pool of this.#pools()) {
      this.#recorders.get(pool)?.stop();
      this.#recorders.delete(pool);
    }
  }

  /** The pools to show. Each has a label that no other has, and keeps it for life. */
  #pools(): Executor[] {
    const pools = this.#settings.pools?.filter(({ state }) => state !== 'terminated') ?? livePools();
    const taken = new Set(pools.map((pool) => this.#labels.get(pool)));
    for (const pool of pools.filter((each) => !this.#labels.has(each))) {
      let label = pool.name;
      for (let number = 2; taken.has(label); number++) label = `${pool.name} (${number})`;
      taken.add(label);
      this.#labels.set(pool, label);
    }
    return pools;
  }

  #startRecorder(pool: Executor): Recorder {
    const recorder = new Recorder(pool);
    this.#recorders.set(pool, recorder);
    return recorder;
  }

  #startWatch(): FindingWatch {
    return watchFindings(this.#settings.pools, {
      intervalMs: DIAGNOSIS_MS,
      stalledAfterMs: this.#settings.stalledAfterMs,
      onBegin: ({ code }, pool) => pool && this.#recorders.get(pool)?.log(`The finding ${code} began`, true),
      onEnd: ({ code }, pool) => pool && this.#recorders.get(pool)?.log(`The finding ${code} ended`, false),
    });
  }

  #sample(): void {
    if (++this.#unviewedSamples > SAMPLES_AFTER_LAST_VIEW) this.stop();
    else for (const pool of this.#pools()) this.#recorders.get(pool)?.sample();
  }
}
