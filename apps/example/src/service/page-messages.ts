// What the server tells the page. The page imports these types too.

export interface RequestView {
  readonly traceId: string;
  readonly spanId: string;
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
  readonly outcome: 'fulfilled' | 'failed' | 'cancelled' | 'refused';
  /** False for a task that never started, whose span is only its wait. */
  readonly ran: boolean;
  readonly attributes: Record<string, unknown>;
}

export interface Status {
  /** Changes when the service restarts. */
  readonly startedAt: number;
  readonly drills: string[];
  /** Newest first. */
  readonly requests: RequestView[];
}
