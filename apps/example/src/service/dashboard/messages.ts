// What the server tells the page. The page imports these types too.
import type { Finding } from '@threadwright/doctor';

export type Sizes = Record<'corePoolSize' | 'maximumPoolSize' | 'queueCapacity', number>;

/** One point on the charts. Rates are per second. A latency runs from submission to result, and is null with no result. */
export interface Sample {
  readonly time: number;
  readonly queued: number;
  readonly succeeded: number;
  readonly failed: number;
  readonly refused: number;
  readonly medianMs: number | null;
  readonly p99Ms: number | null;
}

export interface ThreadView {
  readonly name: string;
  readonly state: string;
  readonly task: string | undefined;
  readonly runningMs: number | undefined;
  readonly completed: number;
}

export interface Status {
  readonly queue: string;
  readonly policy: string;
  /** JSON makes null of a capacity of Infinity. */
  readonly sizes: Omit<Sizes, 'queueCapacity'> & { readonly queueCapacity: number | null };
  readonly queued: number;
  readonly threads: ThreadView[];
  readonly drills: string[];
}

export interface LogLine {
  readonly time: number;
  readonly text: string;
  readonly bad: boolean;
}

export interface RequestView {
  readonly traceId: string;
  readonly name: string;
  /** Undefined if the client left first. */
  readonly status: number | undefined;
  readonly durationMs: number;
}

export interface SpanView {
  readonly name: string;
  readonly spanId: string;
  readonly parentSpanId: string | undefined;
  readonly startMs: number;
  readonly durationMs: number;
  readonly failed: boolean;
  readonly attributes: Record<string, unknown>;
}

/** Each message has one of these. */
export interface Message {
  readonly sample?: Sample;
  readonly status?: Status;
  readonly findings?: Finding[];
  readonly pendingJobs?: number;
  readonly log?: LogLine[];
  readonly requests?: RequestView[];
}
