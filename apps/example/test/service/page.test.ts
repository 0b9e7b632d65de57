import { once } from 'node:events';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { describeInChromium, expectAccessible, open, viewerOf } from '../../../../packages/dashboard/test/browser.js';
import { dataFolder, startService } from './service.js';

async function openPage({ url }) {
  const opened = await open(url);
  const pools = viewerOf(opened.page.frameLocator('#dashboard'));
  await pools.see('#threads', 'render-1');
  return { ...opened, pools };
}

describeInChromium('the page, in Chromium', () => {
  test('the drills show in the dashboard, and tasks that never ran show as such in a trace', async () => {
    const { page, problems, see, press, pools } = await openPage(await startService());
    await press('Hang a thread');
    await pools.see('#threads', 'spinForever');
    await pools.press('Capture');
    await pools.see('#dump', /at spinForever \(apps\/example\/src\/service\/tasks\.ts:\d+/);
    await press('Preview');
    await see('#trace', 'cancelled, never ran');
    expect(await page.locator('.bar').evaluateAll((bars) => bars.map((bar) => bar.className))).toEqual([
      'bar fulfilled',
      'bar cancelled unrun',
      'bar cancelled unrun',
    ]);
    await expectAccessible(page);
    await press('Hang a thread');
    await pools.see('#log', 'render-1 exited: killed');
    await press('Fail tasks');
    await pools.see('#log', 'This task always fails');
    expect(problems).toEqual([]);
  });

  test('with six tabs open a request is answered, as text, and its trace keeps focus as more arrive', async () => {
    const service = await startService();
    const { page, problems, see, press } = await openPage(service);
    for (let tab = 1; tab < 6; tab++) await (await page.context().newPage()).goto(service.url);
    await page.bringToFront();
    await page.getByLabel('Markdown').fill('![a](b.png) <img src=c.png onerror=alert(1)>');
    await press('Render');
    await see('#trace', 'render-1');
    expect(await page.textContent('#response')).toContain('<img src="b.png" alt="a"> &lt;img');
    expect(await page.locator('img').count()).toBe(0);

    await service.post('/preview', 'a');
    await page.locator('#requests button', { hasText: '/preview' }).focus();
    for (let count = 0; count < 8; count++) await service.call('GET', '/jobs/0');
    await page.locator('#requests li').nth(9).waitFor();
    expect(await page.textContent('#requests :focus')).toContain('/preview');
    expect(await page.textContent('#requests [aria-pressed=true]')).toContain('/render');
    expect(problems).toEqual([]);
  });

  test('a request is pending while the service is silent, fails once it has stopped, and is gone after a restart', async () => {
    const data = dataFolder();
    const first = await startService([], data);
    const { page, see, press, pools } = await openPage(first);
    first.child.kill('SIGSTOP');
    await press('Add a job');
    await see('#outcome', 'Waiting');
    first.child.kill('SIGCONT');
    await see('#outcome', '202 Accepted');
    await see('#requests', 'POST /jobs');

    first.child.kill('SIGTERM');
    expect(await first.exited).toEqual({ code: 0, stderr: '' });
    await press('Render');
    await see('#outcome', 'The server cannot be reached');
    expect(await page.textContent('#response')).toBe('');
    await pools.see('#connection', 'offline');

    await startService(['--port', new URL(first.url).port], data);
    await pools.see('#connection', 'live');
    await page.locator('#requests li').waitFor({ state: 'detached' });
    expect(await page.locator('#outcome, #trace').allTextContents()).toEqual(['', '']);
  });

  test('a page of another origin cannot use the controls', async () => {
    const service = await startService();
    const other = http.createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
    onTestFinished(() => other.close().closeAllConnections());
    await once(other, 'listening');
    const { page } = await open(`http://127.0.0.1:${other.address().port}`);

    const put = page.evaluate((url) => fetch(`${url}/drills/hang`, { method: 'PUT' }), service.url);
    await expect(put).rejects.toThrow('Failed to fetch');
    // A form needs no preflight, so this one reaches the service.
    await page.setContent(`<form method="post" action="${service.url}/jobs"><button>Send</button></form>`);
    const [response] = await Promise.all([page.waitForResponse(/jobs$/), page.click('button')]);
    expect(response.status()).toBe(403);
  });
});
