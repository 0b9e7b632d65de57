import { performance } from 'node:perf_hooks';
import { type Context, propagation, type Span, SpanStatusCode, type Tracer, trace } from '@opentelemetry/api';
import type { BroadcastEnd, Executor, TaskEnd } from '@threadwright/core';
import {
  BROADCAST,
  ERROR_TYPE,
  EXECUTOR_NAME,
  EXECUTOR_TYPE,
  errorType,
  executorType,
  TASK_NAME,
  TASK_STARTED,
  TASK_STATUS,
  TASK_WAIT,
} from './conventions.js';
import { moveStart, originUnder, shareOrigin, toHrTime } from './span-clock.js';

/** One task's span. It is opened at submission, because its id must travel with the task. */
export class TaskSpan {
  /** The submitter's context, with this span in it. */
  readonly context: Context;
  private readonly span: Span;
  private readonly openedAt: number;
  private readonly origin: number;

  constructor(tracer: Tracer, name: string, pool: Executor, parent: Context) {
    const wall = Date.now();
    this.openedAt = performance.now();
    this.origin = originUnder(trace.getSpan(parent), wall, this.openedAt);
    this.span = tracer.startSpan(name, { startTime: toHrTime(this.origin, this.openedAt) }, parent);
    this.context = trace.setSpan(parent, this.span);
    if (!this.span.isRecording()) return;
    shareOrigin(this.span, this.origin);
    this.span.setAttributes({
      [EXECUTOR_NAME]: pool.name,
      [EXECUTOR_TYPE]: executorType(pool),
      [TASK_NAME]: name,
    });
  }

  /** The headers that carry the context to a thread, or undefined if there are none. */
  carrier(): Record<string, string> | undefined {
    const carrier = {};
    propagation.inject(this.context, carrier);
    return Object.keys(carrier).length > 0 ? carrier : undefined;
  }

  /** A broadcast runs on every thread at a time of its own, so its span lasts from the call until the last has run it. */
  endBroadcast(end: BroadcastEnd, recordException: boolean): void {
    this.span.setAttribute(BROADCAST, true);
    this.end({ ...end, thread: undefined, startedAt: this.openedAt, endedAt: performance.now() }, recordException);
  }

  end({ status, error, thread, startedAt, endedAt }: Omit<TaskEnd, 'submittedAt'>, recordException: boolean): void {
    const { span } = this;
    if (!span.isRecording()) {
      span.end();
      return;
    }
    const start = Math.max(this.openedAt, startedAt ?? endedAt);
    const end = toHrTime(this.origin, Math.max(start, endedAt));
    span.setAttributes({
      [TASK_STATUS]: status,
      [TASK_STARTED]: startedAt !== undefined,
      [TASK_WAIT]: (start - this.openedAt) / 1000,
      'thread.name': thread?.name,
      'thread.id': thread?.threadId,
      'process.pid': thread?.pid,
    });
    if (status === 'failed' || status === 'refused') {
      span.setAttribute(ERROR_TYPE, errorType(error));
      span.setStatus({ code: SpanStatusCode.ERROR });
      if (recordException) span.recordException(error instanceof Error ? error : String(error), end);
    }
    if (startedAt !== undefined) moveStart(span, toHrTime(this.origin, start));
    span.end(end);
  }
}
