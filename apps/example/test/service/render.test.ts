import { expect, test } from 'vitest';
import { startService } from './service.js';

test.each([[[]], [['--processes']]])('renders, with tags as text (%j)', async (args) => {
  const service = await startService(args);
  const response = await service.post('/render', '\ufeff# Héllo <script>\r\n');
  expect(await response.text()).toBe('<h1>Héllo &lt;script&gt;</h1>\n');
  expect(response.headers.get('content-security-policy')).toMatch(/^sandbox;/);
  expect(await (await service.call('POST', '/render')).text()).toBe('');
});

test('bad input gets an error that names the cause', async () => {
  const service = await startService(['--body-limit', '10']);
  const cases = [
    ['/render', 'x'.repeat(11), 413, /over 10 bytes/],
    ['/render', Buffer.from('\ufeffa', 'utf16le'), 400, /not UTF-8/],
    ['/render?priority=high', 'a', 400, /priority must be integer/],
    ['/preview?within=0', 'a', 400, /within must be >= 1/],
  ];
  for (const [path, body, status, message] of cases) {
    const response = await service.post(path, body);
    expect([response.status, (await response.json()).error]).toEqual([status, expect.stringMatching(message)]);
  }
  expect((await service.post('/render', 'x'.repeat(10))).status).toBe(200);
});

test('a full pool answers 503, and serves its queue by priority', async () => {
  const service = await startService(['--capacity', '2']);
  const release = await service.hang();
  // The clocks of two traces may differ by two milliseconds, so this one takes longer than that.
  const low = service.post('/render?priority=-1', '*low* '.repeat(50_000));
  await service.untilQueued(1);
  const high = service.post('/render?priority=1', 'high');
  await service.untilQueued(2);

  const refused = await service.post('/render', 'one too many');
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  expect(await (await service.post('/preview', '<b>')).json()).toEqual({
    html: '<pre>&lt;b&gt;</pre>\n',
    fallback: 'RejectedExecutionError',
  });

  await release();
  const [lowEnd, highEnd] = await Promise.all(
    [low, high].map(async (response) => {
      const [, task] = await service.spansOf(await response);
      return task.startMs + task.durationMs;
    }),
  );
  expect(highEnd).toBeLessThan(lowEnd);
});

test('discard-oldest turns the waiting request away, and serves the new one', async () => {
  const service = await startService(['--queue', 'array', '--capacity', '1', '--policy', 'discard-oldest']);
  const release = await service.hang();
  const older = service.post('/render', 'older');
  await service.untilQueued(1);
  const newer = service.post('/render', 'newer');
  expect((await older).status).toBe(503);
  await release();
  expect(await (await newer).text()).toBe('<p>newer</p>\n');
});

test('discard still answers the client', async () => {
  const service = await startService(['--queue', 'synchronous', '--policy', 'discard']);
  await service.hang();
  expect((await service.post('/render', 'a')).status).toBe(503);
});

test('caller-runs renders on the server thread, where no fault ever runs', async () => {
  const service = await startService(['--queue', 'synchronous', '--policy', 'caller-runs']);
  await service.hang();
  await service.call('PUT', '/drills/crash');
  await service.untilStatus(({ drills }) => drills.includes('crash'));
  expect(await (await service.post('/render', 'a')).text()).toBe('<p>a</p>\n');
});

test('a request that waits too long gets 504', async () => {
  const service = await startService(['--timeout', '50']);
  await service.hang();
  expect((await service.post('/render', 'a')).status).toBe(504);
});

test.for([
  ['/render', 1],
  ['/preview?within=60000', 2],
])('a client that leaves %s takes its tasks out of the queue', async ([path, tasks]) => {
  const service = await startService();
  await service.hang();
  const client = new AbortController();
  const request = service.post(path, 'a', { signal: client.signal });
  await service.untilQueued(tasks);
  client.abort();
  await expect(request).rejects.toThrow();
  await service.untilQueued(0);
  expect((await service.untilStatus(() => true)).drills).toEqual(['hang']);
});

test('a preview combines two tasks, or falls back to plain text and withdraws them', async () => {
  const service = await startService();
  const preview = await service.post('/preview?within=60000', '# One tw*o*\nthree\nfour `code`');
  expect(await preview.json()).toEqual({ html: expect.stringContaining('<h1>One'), words: 4 });

  await service.hang();
  const late = await service.post('/preview?within=20', '# A');
  expect(await late.json()).toEqual({ html: '<pre># A</pre>\n', fallback: 'TimeoutError' });
  expect(await service.metrics()).toMatch(/^threadwright_executor_queue_size\{.*"render".*\} 0$/m);
});

const BLOCK = '```js\nconst a = 1;\n```\n';
const linesOf = async (response) =>
  (await response.text())
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test.each([[[]], [['--processes']]])('a render reports its progress, and then the same HTML (%j)', async (args) => {
  const service = await startService(args);
  const markdown = `[a]\n${BLOCK.repeat(4)}\n[a]: /b`;
  const html = await (await service.post('/render', markdown)).text();
  const reports = [0, 25, 50, 75].map((percent) => ({ percent }));
  expect(await linesOf(await service.post('/render/progress', markdown))).toEqual([...reports, { html }]);
  expect(await linesOf(await service.post('/render/progress', ''))).toEqual([{ html: '' }]);
  expect(await linesOf(await service.post('/render/progress', BLOCK.repeat(500)))).toHaveLength(101);
});

test('a render with progress is refused with a status', async () => {
  const service = await startService(['--queue', 'synchronous']);
  await service.hang();
  expect((await service.post('/render/progress', BLOCK)).status).toBe(503);
});
