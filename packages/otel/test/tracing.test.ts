import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { context, propagation, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { AsyncPoolExecutor, workerThreads } from '@threadwright/core';
import { callerRunsPolicy } from '@threadwright/policies';
import { childProcesses } from '@threadwright/process';
import { SynchronousQueue } from '@threadwright/queues';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { otelPlugin } from '../src/index.js';
import { holdThread, openPool } from './support.js';
import * as tasks from './tasks.mjs';

const STATUS = 'threadwright.executor.task.status';
const STARTED = 'threadwright.executor.task.started';
const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
beforeEach(() => exporter.reset());

const spansNamed = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);
const idOf = (span) => span.spanContext().spanId;
const between = (from, to) => (to[0] - from[0]) * 1000 + (to[1] - from[1]) / 1e6;

function inRequest(body, span = trace.getTracer('test').startSpan('request')) {
  const baggage = propagation.createBaggage({ tenant: { value: 'åcme, inc' } });
  const result = context.with(propagation.setBaggage(trace.setSpan(context.active(), span), baggage), body);
  return { span, traceId: span.spanContext().traceId, result };
}

test("a span is a child of the submitter's, with the thread's own times", async () => {
  const ends = [];
  const pool = openPool({ plugins: [otelPlugin(), { afterExecute: (_, end) => void ends.push(end) }] });
  const held = await holdThread(pool);
  const before = performance.now();
  const request = inRequest(() => pool.submit('echo', 'secret'));
  const after = performance.now();
  const inner = trace.getTracer('test').startSpan('later', { startTime: performance.now() });
  await new Promise((resolve) => setTimeout(resolve, 50));
  held.open();
  await request.result;

  const [span] = spansNamed('echo');
  const { startedAt, endedAt, thread } = ends[1];
  expect(span.parentSpanContext.spanId).toBe(idOf(request.span));
  expect(between([0, 0], span.duration)).toBeCloseTo(endedAt - startedAt, 1);
  // The SDK reads the wall clock in whole milliseconds for each span.
  expect(between(inner.startTime, span.startTime)).toBeGreaterThan(40);
  expect(span.attributes).toEqual({
    'threadwright.executor.name': 'render',
    'threadwright.executor.type': 'ThreadPoolExecutor',
    'threadwright.executor.task.name': 'echo',
    'threadwright.executor.task.wait.duration': expect.toSatisfy(
      (seconds) => seconds >= (startedAt - after) / 1000 && seconds <= (startedAt - before) / 1000,
    ),
    [STATUS]: 'fulfilled',
    [STARTED]: true,
    'thread.name': 'render-1',
    'thread.id': thread.threadId,
  });
  expect(span.status.code).toBe(SpanStatusCode.UNSET);
});

test("the spans of a quick request's tasks lie inside its own, in their order", async () => {
  const pool = openPool({ plugins: [otelPlugin()] });
  for (let round = 0; round < 300; round++) {
    const { span, result } = inRequest(() => Promise.all([pool.submit('echo'), pool.submit('echo')]));
    await result;
    span.end();
    const [first, second, request] = exporter.getFinishedSpans();
    const gaps = [
      between(request.startTime, first.startTime),
      between(first.endTime, second.startTime),
      between(second.endTime, request.endTime),
    ];
    expect(gaps.filter((gap) => gap < 0)).toEqual([]);
    exporter.reset();
  }
});

test("the spans of one thread's tasks never overlap", async () => {
  const pool = openPool({ plugins: [otelPlugin()] });
  const held = await holdThread(pool);
  const futures = [];
  // Submissions fall at many points of a millisecond, and the tasks then run microseconds apart.
  for (const until = performance.now() + 5; performance.now() < until || futures.length < 100; )
    futures.push(pool.submit('echo'));
  held.open();
  await Promise.all(futures);
  const spans = spansNamed('echo');
  const gaps = spans.slice(1).map((span, index) => between(spans[index].endTime, span.startTime));
  expect(gaps.filter((gap) => gap < 0)).toEqual([]);
});

test.each([3_600_000, -3_600_000])('spans follow a wall clock that is set by %i ms', async (stepMs) => {
  const pool = openPool({ plugins: [otelPlugin()] });
  await pool.submit('echo');
  const { now } = Date;
  const wallClock = vi.spyOn(Date, 'now').mockImplementation(() => now() + stepMs);
  onTestFinished(() => wallClock.mockRestore());
  await pool.submit('echo');
  const [before, after] = spansNamed('echo');
  expect(Math.round(between(before.startTime, after.startTime) / 600_000)).toBe(stepMs / 600_000);
});

test('a failure has its type, and its message only on request', async () => {
  for (const recordExceptions of [undefined, true]) {
    await expect(openPool({ plugins: [otelPlugin({ recordExceptions })] }).submit('fail', 'secret')).rejects.toThrow();
  }
  const [plain, recorded] = spansNamed('fail');
  expect(plain.attributes).toMatchObject({ 'error.type': 'RangeError', [STATUS]: 'failed' });
  expect(plain.status).toEqual({ code: SpanStatusCode.ERROR });
  expect(JSON.stringify([plain.attributes, plain.events])).not.toContain('secret');
  expect(recorded.events[0].attributes['exception.message']).toBe('secret');
});

class Declined extends Error {
  code = 'E_DECLINED';
}
class Expired extends Declined {
  name = 'Declined';
}

test.each([
  ['Declined', new Declined()],
  ['Expired', new Expired()],
  ['TypeError', Object.assign(new TypeError(), { code: 'ERR_INVALID_ARG_TYPE' })],
  ['AbortError', new DOMException('', 'AbortError')],
  ['ENOENT', Object.assign(new Error(), { code: 'ENOENT' })],
  ['_OTHER', 'secret'],
])('error.type is %s', async (type, error) => {
  await using pool = new AsyncPoolExecutor({ plugins: [otelPlugin()] });
  await expect(pool.submit(() => Promise.reject(error))).rejects.toBe(error);
  expect(exporter.getFinishedSpans()[0].attributes['error.type']).toBe(type);
});

describe.each([workerThreads, childProcesses])('on %o', (factory) => {
  const open = (options = {}) => openPool({ plugins: [otelPlugin()], threadFactory: factory(), ...options });

  test('error.type is the class that an error had on its thread, though that is not registered here', async () => {
    await expect(open().submit('exceedQuota')).rejects.toSatisfy((error) => error.constructor === Error);
    expect(spansNamed('exceedQuota')[0].attributes['error.type']).toBe('QuotaError');
  });

  test("a subtask's span is a child of its parent's, and lies inside it", async () => {
    const pool = open({ corePoolSize: 2 });
    const requests = [1, 2, 3].map(() => inRequest(() => pool.submit('descend', 2)));
    await Promise.all(requests.map(({ result }) => result));
    for (const { span, traceId } of requests) {
      const [leaf, middle, root, ...others] = spansNamed('descend').filter(
        (each) => each.spanContext().traceId === traceId,
      );
      expect([leaf, middle, root].map((each) => each.parentSpanContext.spanId)).toEqual([middle, root, span].map(idOf));
      expect(between(middle.startTime, leaf.startTime)).toBeGreaterThanOrEqual(0);
      expect(between(leaf.endTime, middle.endTime)).toBeGreaterThanOrEqual(0);
      expect(others).toEqual([]);
    }
  });

  test('a callback runs in the context of its own request, also where tasks share a thread', async () => {
    const lookUp = () => trace.getActiveSpan().spanContext().traceId;
    const pool = open({ tasksPerThread: 3, callbacks: { lookUp } });
    const requests = [1, 2, 3].map(() => inRequest(() => pool.submit('ask')));
    for (const { result, traceId } of requests) expect(await result).toBe(traceId);
  });

  test('a broadcast has one span, however many threads run it', async () => {
    const pool = open({ corePoolSize: 2 });
    await pool.prestartAllCoreThreads();
    const request = inRequest(() => pool.broadcast('echo', 1));
    await request.result;
    await expect(pool.broadcast('fail')).rejects.toThrow(RangeError);
    const broadcast = { 'threadwright.executor.task.broadcast': true };
    expect(exporter.getFinishedSpans()).toMatchObject([
      {
        name: 'echo',
        parentSpanContext: { spanId: idOf(request.span) },
        attributes: { ...broadcast, [STATUS]: 'fulfilled' },
      },
      {
        name: 'fail',
        status: { code: SpanStatusCode.ERROR },
        attributes: { ...broadcast, 'error.type': 'RangeError' },
      },
    ]);
  });
});

test('a task that is left to finish by cancel(false) has its span end when it does', async () => {
  const pool = openPool({ plugins: [otelPlugin()] });
  const held = await holdThread(pool);
  held.future.cancel(false);
  expect(spansNamed('hold')).toEqual([]);
  held.open();
  await pool.whenIdle();
  expect(spansNamed('hold')).toMatchObject([{ attributes: { [STATUS]: 'cancelled', [STARTED]: true } }]);
});

test('refused, cancelled and crashed tasks each have one span', async () => {
  const pool = openPool({ plugins: [otelPlugin()] });
  await expect(pool.submit('crash')).rejects.toThrow();
  await pool.submit('echo', 1, { signal: AbortSignal.abort() }).catch(() => {});
  pool.shutdown();
  await expect(pool.submit('echo')).rejects.toThrow();
  const seen = exporter
    .getFinishedSpans()
    .map(({ attributes, status }) => [attributes[STATUS], attributes[STARTED], attributes['error.type'], status.code]);
  expect(seen).toEqual([
    ['failed', true, 'ThreadCrashError', SpanStatusCode.ERROR],
    ['cancelled', false, undefined, SpanStatusCode.UNSET],
    ['refused', false, 'RejectedExecutionError', SpanStatusCode.ERROR],
  ]);
});

test('a thread with no SDK still gets the headers', async () => {
  const pool = openPool({ plugins: [otelPlugin()] });
  const request = inRequest(() => pool.submit('headers'));
  expect(await request.result).toEqual({
    traceparent: `00-${request.traceId}-${idOf(spansNamed('headers')[0])}-01`,
    baggage: expect.stringContaining('tenant='),
  });
});

describe.each([
  ['worker threads', workerThreads],
  ['child processes', childProcesses],
])('with an SDK in %s', (_, factory) => {
  function open() {
    const folder = mkdtempSync(join(tmpdir(), 'threadwright-otel-'));
    const file = join(folder, 'spans');
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const plugins = [otelPlugin({ threadSdk: new URL('./thread-sdk.mjs', import.meta.url) })];
    return { file, pool: openPool({ plugins, threadFactory: factory({ env: { ...process.env, SPAN_FILE: file } }) }) };
  }

  test("a task's own span joins the trace, with the baggage, and is flushed by close", async () => {
    const { pool, file } = open();
    const requests = [inRequest(() => pool.submit('traced')), inRequest(() => pool.submit('traced'))];
    for (const [index, { result, traceId }] of requests.entries()) {
      const seen = await result;
      expect(seen).toEqual({
        traceId,
        parentId: idOf(spansNamed('traced')[index]),
        recording: true,
        tenant: 'åcme, inc',
      });
    }
    await pool.close();
    expect(readFileSync(file, 'utf8')).toBe(requests.map(({ traceId }) => `inner ${traceId}\n`).join(''));
  });

  test('an unsampled trace stays unsampled in the thread', async () => {
    const { pool } = open();
    const parent = trace.wrapSpanContext({ traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), traceFlags: 0 });
    const { result, traceId } = inRequest(() => pool.submit('traced'), parent);
    expect(await result).toMatchObject({ traceId, recording: false, tenant: 'åcme, inc' });
    expect(exporter.getFinishedSpans()).toEqual([]);
  });
});

test("a queued closure runs inside its own task's span", async () => {
  await using pool = new AsyncPoolExecutor({ corePoolSize: 1, plugins: [otelPlugin()] });
  const requests = [inRequest(() => pool.submit(tasks.traced)), inRequest(() => pool.submit(tasks.traced))];
  for (const [index, { result, traceId }] of requests.entries()) {
    const seen = await result;
    expect(seen).toEqual({
      traceId,
      parentId: idOf(spansNamed('traced')[index]),
      recording: true,
      tenant: 'åcme, inc',
    });
  }
});

test('so does a task on its caller', async () => {
  const pool = openPool({
    plugins: [otelPlugin()],
    queue: new SynchronousQueue(),
    rejectionPolicy: callerRunsPolicy(tasks),
  });
  const held = await holdThread(pool);
  const { parentId } = await pool.submit('traced');
  expect(parentId).toBe(idOf(spansNamed('traced')[0]));
  held.open();
  await pool.close();
});

test('tracing: false makes no span', async () => {
  expect(await openPool({ plugins: [otelPlugin({ tracing: false })] }).submit('headers')).toBeUndefined();
  expect(exporter.getFinishedSpans()).toEqual([]);
});
