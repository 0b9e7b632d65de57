import { once } from 'node:events';
import http from 'node:http';
import { expect, test } from 'vitest';
import { startService } from './service.js';

test("a request joins its caller's trace, with its task's span inside its own", async () => {
  const service = await startService();
  const [traceId, callerId] = ['1234'.repeat(8), '5678'.repeat(4)];
  const response = await service.post('/render', 'a', { headers: { traceparent: `00-${traceId}-${callerId}-01` } });
  expect(response.headers.get('x-trace-id')).toBe(traceId);
  const [request, task, ...others] = await service.spansOf(response);
  expect(request).toMatchObject({ name: 'POST /render', parentSpanId: callerId, outcome: 'fulfilled' });
  expect(task.parentSpanId).toBe(request.spanId);
  expect(Object.values(task.attributes)).toContain('render-1');
  expect(others).toEqual([]);
  const [listed] = (await service.untilStatus(() => true)).requests;
  expect(listed).toEqual({
    traceId,
    spanId: request.spanId,
    name: request.name,
    status: 200,
    durationMs: request.durationMs,
  });
  expect((await service.call('GET', `/traces/${'0'.repeat(32)}`)).status).toBe(404);
});

test('Prometheus can scrape the pool', async () => {
  const service = await startService(['--capacity', '7']);
  for (const text of ['a', 'b', 'c']) await service.post('/render', text);
  const metrics = await service.metrics();
  expect(metrics).toMatch(/^threadwright_executor_task_completed_total\{.*"render".*\} 3$/m);
  expect(metrics).toMatch(/^threadwright_executor_queue_capacity\{.*"render".*\} 7$/m);
});

test.each([[[]], [['--processes']]])(
  'every drill ends by itself, and leaves the service working (%j)',
  async (args) => {
    const service = await startService(args);
    for (const name of ['steady', 'overload', 'fail', 'crash', 'hang']) {
      expect(await (await service.call('PUT', `/drills/${name}?seconds=2`)).json()).toContain(name);
    }
    await service.untilStatus(({ drills }) => drills.length === 0);
    expect(await (await service.post('/render', 'a')).text()).toBe('<p>a</p>\n');
  },
);

test('the drills refuse what is out of range', async () => {
  const service = await startService();
  expect((await service.call('PUT', '/drills/hang?seconds=61')).status).toBe(400);
  expect((await service.call('PUT', '/drills/constructor')).status).toBe(400);
});

test('other origins and other host names are refused', async () => {
  const service = await startService();
  const { port } = new URL(service.url);
  async function statusOf(method, path, headers) {
    const [response] = await once(http.request(service.url + path, { method, headers }).end(), 'response');
    response.destroy();
    return response.statusCode;
  }
  const foreign = [
    { origin: 'http://other.test' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { 'sec-fetch-site': 'same-site' },
    // What a browser sends after DNS rebinding.
    { host: `other.test:${port}`, origin: `http://other.test:${port}`, 'sec-fetch-site': 'same-origin' },
    { host: `localhost.other.test:${port}` },
  ];
  for (const headers of foreign) {
    for (const route of ['PUT /drills/hang', 'POST /jobs', 'POST /pools?call=dump', 'GET /status']) {
      expect(await statusOf(...route.split(' '), headers), `${route} ${JSON.stringify(headers)}`).toBe(403);
    }
  }
  const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
  expect(await statusOf('GET', '/', link)).toBe(200);
  expect(await statusOf('POST', '/jobs', link)).toBe(403);
  expect(await statusOf('POST', '/render', { host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(
    200,
  );
});
