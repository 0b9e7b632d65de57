import { checkOptions, type Executor, optionRules } from '@threadwright/core';
import { checkPool, DURATION } from '../arguments.js';
import type { DiagnoseOptions } from './diagnose.js';
import { examine } from './examine.js';
import { criticalFirst, type Finding } from './finding.js';

/** `pool` is undefined for a finding about all pools, and once the pool has been collected. */
export type FindingListener = (finding: Finding, pool: Executor | undefined) => unknown;

export interface WatchFindingsOptions extends Pick<DiagnoseOptions, 'stalledAfterMs'> {
  /** How long each diagnosis takes. The next follows at once. Default 5,000. */
  intervalMs?: number | undefined;
  /** Called when a finding first appears, and again if it turns from a warning to critical. */
  onBegin?: FindingListener | undefined;
  /** Called, with its last evidence, once a finding has been absent from two diagnoses in a row. */
  onEnd?: FindingListener | undefined;
}

export interface FindingWatch extends Disposable {
  /** What has begun and not ended, in `pool` or in all. Undefined until the first diagnosis of that has finished. */
  findings(pool?: Executor): Finding[] | undefined;
  /** No listener is called after this. */
  stop(): void;
}

/** A finding from its beginning to its end. */
interface Episode {
  finding: Finding;
  readonly pool: WeakRef<Executor> | undefined;
  wasCritical: boolean;
  /** How many diagnoses in a row have not had it. */
  absences: number;
}

/** More than one, so that a fault near its threshold is one alarm and not many. */
const ABSENCES_TO_END = 2;

class Watcher implements FindingWatch {
  readonly #options: WatchFindingsOptions;
  readonly #stopping = new AbortController();
  readonly #episodes = new Set<Episode>();
  readonly #diagnosed = new WeakSet<Executor>();
  #hasDiagnosed = false;

  constructor(chosen: readonly Executor[] | undefined, options: WatchFindingsOptions) {
    this.#options = options;
    void this.#run(chosen);
  }

  findings(pool?: Executor): Finding[] | undefined {
    if (!(pool ? this.#diagnosed.has(pool) : this.#hasDiagnosed)) return undefined;
    const episodes = pool ? [...this.#episodesOf(pool), ...this.#episodesOf(undefined)] : [...this.#episodes];
    return criticalFirst(episodes.map(({ finding }) => finding));
  }

  stop(): void {
    this.#stopping.abort();
  }

  [Symbol.dispose](): void {
    this.stop();
  }

  async #run(chosen: readonly Executor[] | undefined): Promise<void> {
    while (!this.#stopping.signal.aborted) await this.#diagnose(chosen);
  }

  /** A call of its own for each diagnosis, so that no variable keeps a forgotten pool alive until the next. */
  async #diagnose(chosen: readonly Executor[] | undefined): Promise<void> {
    const { intervalMs = 5000, stalledAfterMs } = this.#options;
    const { byPool, general } = await examine(
      chosen?.filter(({ state }) => state !== 'terminated'),
      {
        durationMs: intervalMs,
        stalledAfterMs,
        signal: this.#stopping.signal,
        keepsProcessAlive: false,
        previous: (pool) => this.#episodesOf(pool).flatMap(({ finding, absences }) => (absences > 0 ? [] : finding)),
      },
    );
    if (this.#stopping.signal.aborted) return;
    this.#hasDiagnosed = true;
    for (const episode of this.#episodes) episode.absences++;
    for (const [pool, findings] of byPool) {
      this.#diagnosed.add(pool);
      for (const finding of findings) this.#note(finding, pool);
    }
    for (const finding of general) this.#note(finding, undefined);
    for (const episode of this.#episodes) {
      if (episode.absences < ABSENCES_TO_END) continue;
      this.#episodes.delete(episode);
      void this.#tell('onEnd', episode);
    }
  }

  #note(finding: Finding, pool: Executor | undefined): void {
    const known = this.#episodesOf(pool).find((each) => each.finding.code === finding.code && each.absences > 0);
    const episode = known ?? { finding, pool: pool && new WeakRef(pool), wasCritical: false, absences: 0 };
    const turnsCritical = finding.severity === 'critical' && !episode.wasCritical;
    episode.finding = finding;
    episode.absences = 0;
    episode.wasCritical ||= turnsCritical;
    this.#episodes.add(episode);
    if (known === undefined || turnsCritical) void this.#tell('onBegin', episode);
  }

  #episodesOf(pool: Executor | undefined): Episode[] {
    return [...this.#episodes].filter((episode) => (pool ? episode.pool?.deref() === pool : !episode.pool));
  }

  async #tell(listener: 'onBegin' | 'onEnd', { finding, pool }: Episode): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    try {
      await this.#options[listener]?.(finding, pool?.deref());
    } catch (error) {
      // An alarm that cannot be sent must end neither the watch nor the process.
      console.error(`${listener} failed for the finding ${finding.code}:`, error);
    }
  }
}

/** Diagnoses the given pools, or every live one, until it is stopped. It does not keep the process alive. */
export function watchFindings(
  pools?: Executor | readonly Executor[],
  options: WatchFindingsOptions = {},
): FindingWatch {
  checkOptions(options, {
    intervalMs: DURATION,
    stalledAfterMs: DURATION,
    onBegin: optionRules.function,
    onEnd: optionRules.function,
  });
  return new Watcher(pools === undefined ? undefined : [...new Set([pools].flat())].map(checkPool), options);
}
