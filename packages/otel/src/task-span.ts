import { performance } from 'node:perf_hooks';
import {
  type Context,
  context,
  type HrTime,
  propagation,
  type Span,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import type { Executor, TaskEnd, TaskInfo } from '@threadwright/core';
import {
  ERROR_TYPE,
  EXECUTOR_NAME,
  EXECUTOR_TYPE,
  errorType,
  executorType,
  TASK_NAME,
  TASK_STATUS,
  TASK_WAIT,
} from './conventions.js';

/** One task's span. It is opened at submission, because its id must travel with the task. */
export class TaskSpan {
  /** The submitter's context, with this span in it. */
  readonly context: Context;
  private readonly span: Span;
  private readonly openedAt = performance.now();

  constructor(tracer: Tracer, task: TaskInfo, pool: Executor) {
    const parent = context.active();
    this.span = tracer.startSpan(task.name, { startTime: this.openedAt }, parent);
    this.context = trace.setSpan(parent, this.span);
    if (this.span.isRecording())
      this.span.setAttributes({
        [EXECUTOR_NAME]: pool.name,
        [EXECUTOR_TYPE]: executorType(pool),
        [TASK_NAME]: task.name,
      });
  }

  /** The headers that carry the context to a thread, or undefined if there are none. */
  carrier(): Record<string, string> | undefined {
    const carrier = {};
    propagation.inject(this.context, carrier);
    return Object.keys(carrier).length > 0 ? carrier : undefined;
  }

  end({ status, error, thread, startedAt, endedAt }: TaskEnd, recordException: boolean): void {
    const { span } = this;
    if (!span.isRecording()) {
      span.end();
      return;
    }
    // The SDK takes a time that is ahead of `performance.now()`, by however little, for a date in 1970.
    const end = Math.min(endedAt, performance.now());
    const waitMs = Math.max(0, Math.min(startedAt ?? end, end) - this.openedAt);
    span.setAttributes({
      [TASK_STATUS]: status,
      [TASK_WAIT]: waitMs / 1000,
      'thread.name': thread?.name,
      'thread.id': thread?.threadId,
      'process.pid': thread?.pid,
    });
    if (status === 'failed' || status === 'refused') {
      span.setAttribute(ERROR_TYPE, errorType(error));
      span.setStatus({ code: SpanStatusCode.ERROR });
      if (recordException) span.recordException(error instanceof Error ? error : String(error), end);
    }
    if (startedAt !== undefined) postponeStart(span, waitMs);
    span.end(end);
  }
}

/**
 * The API has no call for this, so it sets the `startTime` that the SDK's spans show to their exporters. A span of any
 * other tracer keeps the submission as its start.
 */
function postponeStart(span: Span & { startTime?: HrTime }, delayMs: number): void {
  if (!Array.isArray(span.startTime)) return;
  const nanoseconds = span.startTime[1] + Math.floor(delayMs * 1e6);
  span.startTime = [span.startTime[0] + Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}
