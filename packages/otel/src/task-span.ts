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
import { wallClockOrigin } from './wall-clock.js';

/** One task's span. It is opened at submission, because its id must travel with the task. */
export class TaskSpan {
  /** The submitter's context, with this span in it. */
  readonly context: Context;
  private readonly span: Span;
  private readonly openedAt = performance.now();
  private readonly origin = wallClockOrigin(this.openedAt);

  constructor(tracer: Tracer, task: TaskInfo, pool: Executor) {
    const parent = context.active();
    this.span = tracer.startSpan(task.name, { startTime: this.hrTime(this.openedAt) }, parent);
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
    const start = Math.max(this.openedAt, startedAt ?? endedAt);
    const end = this.hrTime(Math.max(start, endedAt));
    span.setAttributes({
      [TASK_STATUS]: status,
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
    if (startedAt !== undefined) moveStart(span, this.hrTime(start));
    span.end(end);
  }

  private hrTime(time: number): HrTime {
    // Whole seconds are kept apart, since a double holds today's date to a quarter of a microsecond only.
    const seconds = Math.floor(this.origin / 1000);
    const nanoseconds = Math.floor((this.origin - seconds * 1000 + time) * 1e6);
    return [seconds + Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
  }
}

/**
 * The API has no call for this, so it sets the `startTime` that the SDK's spans show to their exporters. A span of any
 * other tracer keeps the submission as its start.
 */
function moveStart(span: Span & { startTime?: HrTime }, startTime: HrTime): void {
  if (Array.isArray(span.startTime)) span.startTime = startTime;
}
