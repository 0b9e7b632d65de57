/** What every process of one run is told. */
export interface Trial {
  /** How long to measure for, after the warm-up. */
  readonly durationMs: number;
  /** How many bytes SHA-256 digests in so many microseconds here, for each size that a row asked for. */
  readonly hashBytes: Readonly<Record<number, number>>;
  /** Set in a heat, where a job of a fixed size may be cut short. */
  readonly isHeat?: boolean;
}

/** What one process measured, by the key of each metric. */
export type Figures = Readonly<Record<string, number>>;

export interface Metric {
  readonly key: string;
  readonly unit: string;
  readonly better: 'higher' | 'lower';
}

export interface Contender {
  /** Every library but `THREADWRIGHT` and `NO_POOL` is a peer. */
  readonly library: string;
  /** How it differs from the library's defaults, if it does. */
  readonly settings?: string;
  /** Runs in a process of its own, so it imports its library itself. Throws on a wrong result. */
  run(trial: Trial, nodeFlags: readonly string[]): Promise<Figures>;
}

export interface Row {
  /** Unique over all groups. */
  readonly id: string;
  readonly title: string;
  readonly metrics: readonly Metric[];
  /** Ratios are those of the one that is `THREADWRIGHT` with no `settings`. */
  readonly contenders: readonly Contender[];
  /** Rows that give the peers the same work name the same heat, which is then run once. */
  readonly heat?: string;
  /** Its contenders start a program of their own, with `nodeFlags`, so the harness starts no process for them. */
  readonly startsPrograms?: boolean;
  /** The peer that usually wins, and the only one that `--quick` runs. */
  readonly usualBest?: string;
  /** The entry of `Trial.hashBytes` that the row reads. */
  readonly cpuMicros?: number;
  /** A figure that follows from the medians, to print below the table. */
  remark?(medianOf: (name: string) => Figures | undefined): string | undefined;
}

export interface Group {
  readonly id: string;
  readonly title: string;
  /** Times each peer at its defaults and at its fastest settings, not only the best of the heat. */
  readonly everyPeer?: boolean;
  /** Replaces the default number of rounds, where one round is a single short sample. */
  readonly rounds?: number;
  readonly rows: readonly Row[];
}

export const THREADWRIGHT = 'threadwright';
/** The same work on the main thread. It is shown beside the best peer, and never counts as one. */
export const NO_POOL = 'no pool';

export function isPeer({ library }: Pick<Contender, 'library'>): boolean {
  return library !== THREADWRIGHT && library !== NO_POOL;
}

export function nameOf({ library, settings }: Pick<Contender, 'library' | 'settings'>): string {
  return settings === undefined ? library : `${library} (${settings})`;
}

/** Sorts the better value first. */
export function byMerit(metric: Metric): (a: number, b: number) => number {
  return metric.better === 'higher' ? (a, b) => b - a : (a, b) => a - b;
}

/** Above 1 when `own` is the better, whichever way the metric runs. */
export function ratioOf(metric: Metric, own: number, theirs: number): number {
  return metric.better === 'higher' ? own / theirs : theirs / own;
}
