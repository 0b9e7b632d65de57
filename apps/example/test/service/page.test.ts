import { once } from 'node:events';
import http from 'node:http';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { chromiumPath, launchBrowser, MISSING } from './browser.js';
import { dataFolder, startService } from './service.js';

const skip = chromiumPath === undefined && !process.env.CI;
if (skip) console.warn(MISSING);

describe.skipIf(skip)('the live page, in Chromium', () => {
  let browser = null;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function newPage() {
    const page = await browser.newPage();
    page.setDefaultTimeout(50_000);
    onTestFinished(() => page.close());
    return page;
  }

  /** `problems` gathers script errors, breaches of the Content-Security-Policy, and requests to other origins. */
  async function open({ url }) {
    const page = await newPage();
    const problems = [];
    page.on('pageerror', (error) => problems.push(error));
    page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
    page.on('request', (request) => request.url().startsWith(url) || problems.push(request.url()));
    await page.goto(url);
    const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
    const press = (name) => page.getByRole('button', { name, exact: true }).click();
    await see('#threads', 'render-1');
    return { page, problems, see, press };
  }

  test('overload shows in the charts and in the findings', async () => {
    const { page, problems, see, press } = await open(await startService(['--capacity', '5']));
    await press('Overload');
    await Promise.all(['queue', 'throughput', 'latency', 'refusals'].map((chart) => see(`#${chart} b`, /[1-9]/)));
    await see('.finding', 'go to the rejection policy');
    // Axes and grid are grey, so a strong red is the line.
    const hasLine = await page.locator('#refusals canvas').evaluate((canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return data.some((red, at) => at % 4 === 0 && red > 200 && data[at + 1] < 80);
    });
    expect(hasLine).toBe(true);
    await press('Overload');
    await see('.healthy', 'No findings');
    expect(problems).toEqual([]);
  });

  test('a hung thread shows in the table and in a dump, and is replaced', async () => {
    const { page, problems, see, press } = await open(await startService());
    await press('Hang a thread');
    await see('#threads .slow', 'spinForever');
    await press('Capture');
    await see('#dump', 'render-1');
    expect(await page.textContent('#dump')).toMatch(/at spinForever .*tasks\.js:\d+/);
    await press('Hang a thread');
    await see('#log', 'render-1 exited: killed');
    await press('Render');
    await see('#outcome', '200 OK');
    expect(problems).toEqual([]);
  });

  test('sizing advice needs load', async () => {
    const { see, press } = await open(await startService());
    await press('Suggest a size');
    await see('#advice', 'Put it under load first');
    await press('Steady');
    await see('#throughput b', /[1-9]/);
    await press('Suggest a size');
    await see('#advice', /Threads: \d+/);
  });

  test('crashes and failures are logged', async () => {
    const { see, press } = await open(await startService());
    await press('Fail tasks');
    await see('#log', 'This task always fails');
    await press('Crash threads');
    await see('#log', 'exited: crashed');
  });

  test('the pool can be resized, and a wrong size is explained', async () => {
    const service = await startService();
    const { page, see, press } = await open(service);
    await page.getByLabel('Core').fill('2');
    await press('Resize');
    await see('#problem', 'at most maximumPoolSize');
    await page.getByLabel('Maximum').fill('3');
    await page.getByLabel('Queue').fill('12');
    await press('Resize');
    await see('#queue-kind', 'of 12');
    expect((await service.untilQueued(0)).sizes).toEqual({ corePoolSize: 2, maximumPoolSize: 3, queueCapacity: 12 });
    expect(await page.isHidden('#problem')).toBe(true);
  });

  test("a request's trace is shown, and its text stays text", async () => {
    const { page, problems, see, press } = await open(await startService());
    await page.getByLabel('Markdown').fill('![a](b.png) <img src=c.png onerror=alert(1)>');
    await press('Render');
    await see('#trace', 'POST /render');
    await see('#requests', 'POST /render');
    expect(await page.textContent('#trace')).toContain('render-1');
    expect(await page.textContent('#response')).toContain('<img src="b.png" alt="a"> &lt;img');
    expect(await page.locator('img').count()).toBe(0);
    expect(problems).toEqual([]);
  });

  test('a page of another origin cannot use the controls', async () => {
    const service = await startService();
    const other = http.createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
    onTestFinished(() => other.close().closeAllConnections());
    await once(other, 'listening');
    const page = await newPage();
    await page.goto(`http://127.0.0.1:${other.address().port}`);

    const put = page.evaluate((url) => fetch(`${url}/drills/hang`, { method: 'PUT' }), service.url);
    await expect(put).rejects.toThrow('Failed to fetch');
    // A form needs no preflight, so this one reaches the service.
    await page.setContent(`<form method="post" action="${service.url}/jobs"><button>Send</button></form>`);
    const [response] = await Promise.all([page.waitForResponse(/jobs$/), page.click('button')]);
    expect(response.status()).toBe(403);
  });

  test('an open page does not hold up a stop, and comes back with the service', async () => {
    const data = dataFolder();
    const first = await startService([], data);
    const { see } = await open(first);
    first.child.kill('SIGTERM');
    expect(await first.exited).toEqual({ code: 0, stderr: '' });
    await see('#connection', 'offline');
    await startService(['--port', new URL(first.url).port, '--policy', 'discard'], data);
    await see('#policy', 'discard');
  });
});
