// What the server tells the page, which imports these types too. No task's input, tag or key is among them.
import type { Finding } from '@threadwright/doctor';

export type Control = 'resize' | 'pause' | 'recycle' | 'retry';

export type SizeName = 'corePoolSize' | 'maximumPoolSize' | 'queueCapacity';
/** Null is no limit, as JSON writes Infinity. */
export type Sizes = Readonly<Record<SizeName, number | null>>;

/** One point on the charts. Rates are per second. A latency runs from submission to result, and is null with no result. */
export interface Sample {
  /** By the server's wall clock, as are all times here. */
  readonly time: number;
  readonly queued: number;
  readonly succeeded: number;
  readonly failed: number;
  readonly cancelled: number;
  readonly refused: number;
  readonly medianMs: number | null;
  readonly p99Ms: number | null;
}

export interface PoolSummary {
  /** Its name, with a number if another pool has that name too. */
  readonly label: string;
  readonly hasThreads: boolean;
  /** Its run state, or `'paused'`. */
  readonly state: string;
  /** Tasks, of which a thread may have several. */
  readonly active: number;
  readonly size: number;
  readonly queued: number;
  /** Null until the first sample. */
  readonly perSecond: number | null;
  /** Of its worst finding. */
  readonly severity: Finding['severity'] | null;
}

export interface ThreadView {
  readonly name: string;
  readonly state: string;
  readonly tasks: readonly { readonly name: string; readonly runningMs: number }[];
  readonly tasksLeftOut: number;
  readonly completed: number;
}

/** The tasks of one name. The times are of those that succeeded. */
export interface TaskRow {
  /** Null stands for all names past the limit. */
  readonly name: string | null;
  readonly succeeded: number;
  readonly failed: number;
  readonly cancelled: number;
  readonly refused: number;
  readonly meanWaitMs: number | null;
  readonly meanRunMs: number | null;
  readonly p99RunMs: number | null;
}

export interface LogLine {
  readonly id: number;
  readonly time: number;
  readonly text: string;
  readonly bad: boolean;
}

export interface PoolDetail extends PoolSummary {
  /** When measuring began. It changes when the server restarts, or the pool is replaced. */
  readonly since: number;
  readonly sizes: Sizes;
  readonly samples: readonly Sample[];
  readonly threads: readonly ThreadView[];
  readonly threadsLeftOut: number;
  readonly tasks: readonly TaskRow[];
  /** Null until the first diagnosis. */
  readonly findings: readonly Finding[] | null;
  readonly log: readonly LogLine[];
}

export interface State {
  readonly now: number;
  readonly controls: readonly Control[];
  readonly hasBacklogs: boolean;
  readonly pools: readonly PoolSummary[];
  /** The pool that the page asked for, or else the first. */
  readonly shown: PoolDetail | null;
}

export interface DeadLetterView {
  readonly id: string;
  readonly name: string;
  readonly attempts: number;
  readonly error: string;
}

export interface BacklogContents {
  readonly stored: number;
  readonly deadLetters: readonly DeadLetterView[];
  /** The offsets of the neighbouring pages of dead letters, where there are any. */
  readonly previous: number | null;
  readonly next: number | null;
}

export type BacklogView = { readonly name: string } & (BacklogContents | { readonly problem: string });
