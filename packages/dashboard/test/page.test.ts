import { ArrayQueue } from '@threadwright/queues';
import express from 'express';
import { expect, onTestFinished, test } from 'vitest';
import { describeInChromium, expectAccessible, open } from './browser.js';
import { ignore, listen, openAsyncPool, openBacklog, openDashboard, openPool, SPIN, until } from './support.js';

const mounted = async (handler) => `${await listen(express().use('/admin/pools', handler))}/admin/pools`;

function repeatedly(work) {
  const timer = setInterval(work, 20);
  onTestFinished(() => clearInterval(timer));
  return () => clearInterval(timer);
}

/** How many separate stretches the red line of a chart has. Axes and grid are grey. */
const stretchesOfRed = (canvas) => {
  const { width, height } = canvas;
  const { data } = canvas.getContext('2d').getImageData(0, 0, width, height);
  const columns = Array(width).fill(' ');
  for (let at = 0; at < data.length; at += 4) if (data[at] > 150 && data[at + 1] < 60) columns[(at / 4) % width] = '#';
  return columns.join('').match(/#+/g)?.length ?? 0;
};

describeInChromium('the page, mounted under a path', () => {
  test('shows two pools, idle and then at work, as text and with no input', async () => {
    const [render, fetch] = [openPool({ queue: new ArrayQueue(2) }), openAsyncPool()];
    const { page, problems, see, press } = await open(await mounted(openDashboard().handler));
    await see('#latency', 'No new task has succeeded');
    for (const panel of ['#queue', '#throughput', '#refusals', '#threads', '#tasks', '#log'])
      await see(panel, /No|None/);
    expect(await page.getByRole('button').allInnerTexts()).toEqual([
      expect.stringMatching(/^render/),
      expect.stringMatching(/^fetch/),
      'Suggest a size',
      'Capture',
    ]);

    await Promise.allSettled([render.submit('throwInput', 'secret'), render.submit('fail', 'secret')]);
    repeatedly(() => Array.from({ length: 6 }, () => render.submit('echo', 'secret').catch(ignore)));
    await press('Suggest a size');
    await Promise.all(['throughput', 'latency', 'refusals'].map((chart) => see(`#${chart} b`, /[1-9]/)));
    await see('#tasks tr', /^echo[1-9]/);
    await see('#log', 'fail failed with RangeError: <img src=x');
    await see('.finding', 'go to the rejection policy');
    await see('#advice', /Threads: \d+/);
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.innerText('body')).not.toContain('secret');
    await expectAccessible(page);

    await fetch.submit(function download() {});
    await page.getByRole('button', { name: /^fetch/ }).click();
    await see('#tasks', 'download');
    expect(await page.textContent('#advice')).toBe('');
    openAsyncPool({ name: '<b>late' });
    await see('nav', '<b>late');
    await fetch.close();
    await see('#pool-name', 'render');
    expect(await page.locator('nav b').allTextContents()).toEqual(['render', '<b>late']);
    expect(problems).toEqual([]);
  });

  test('resizes a pool, in its own words, and retries a dead letter', async () => {
    const backlog = openBacklog();
    const pool = openPool({ queue: new ArrayQueue(5), plugins: [backlog] });
    for (let count = 0; count < 11; count++) await backlog.add('fail', 'secret');
    await until(async () => (await backlog.deadLetters()).length === 11);
    const { handler } = openDashboard({ backlogs: { mail: backlog }, controls: true });
    const { page, see, press } = await open(await mounted(handler));
    async function resize(label, value, outcome) {
      await page.getByLabel(label, { exact: true }).fill(value);
      await press('Resize');
      await see('#control-outcome', outcome);
    }
    await resize('Queue', '0', 'Queue must be a whole number from 1 up, or empty for no limit');
    await resize('Queue', '', 'Resized: core 1, maximum 1, queue no limit');
    await resize('Core', '2', 'Core must be at most Maximum (1), but is 2');
    await resize('Maximum', '2', 'Resized: core 2, maximum 2');
    expect(pool.stats()).toMatchObject({ corePoolSize: 2, maximumPoolSize: 2, queueCapacity: Infinity });

    await pool.close();
    await see('nav', 'No pool is running');
    await press('Next');
    await see('#backlogs', 'Previous');
    await see('#backlogs', 'RangeError: <img src=x');
    expect(await page.innerText('body')).not.toContain('secret');
    await press('Retry');
    await see('#backlogs', '1 stored');
    await see('#retry-outcome', 'is back in the backlog');
    expect(await page.locator('#backlogs tbody tr').count()).toBe(10);
  });

  test('pauses, resumes and recycles a pool, and shows the tasks that share a thread', async () => {
    const pool = openPool({ tasksPerThread: 10 });
    await pool.submit('echo');
    const { page, problems, see, press } = await open(await mounted(openDashboard({ controls: true }).handler));
    await press('Recycle threads');
    await see('#log', 'render-1 exited: recycled');
    await see('#threads', 'render-2');

    await press('Pause');
    await see('nav .pill', 'paused');
    for (let count = 0; count < 10; count++) pool.execute('wait', 'secret', { threadKey: 'secret' });
    await see('nav', '0 tasks on 1 thread, 10 waiting');
    await expectAccessible(page);
    await press('Resume');
    await see('#threads', 'and 2 more');
    await see('nav', '10 tasks on 1 thread, 0 waiting');
    expect(await page.locator('#threads .run').count()).toBe(8);
    expect(await page.innerText('body')).not.toContain('secret');
    expect(problems).toEqual([]);
  });

  test('shows a hung thread as a stall, readably at a width of 320 px', async () => {
    const pool = openPool();
    for (const name of [SPIN, 'echo']) pool.execute(name);
    const url = await mounted(openDashboard({ stalledAfterMs: 1 }).handler);
    const { page, see, press } = await open(url, { viewport: { width: 320, height: 700 } });
    await see('.finding', 'no thread has finished');
    await Promise.all([press('Suggest a size').then(() => press('Capture')), see('#threads .slow', SPIN)]);
    await see('#dump', new RegExp(`at ${SPIN} \\(packages/dashboard/test/tasks\\.mjs:\\d+`));
    await see('#advice', 'A thread dump shows whether they hang');
    const overflowing = await page
      .locator('html, #threads, #threads td, #dump, .finding')
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.outerHTML));
    expect(overflowing).toEqual([]);
    await expectAccessible(page);
  });

  test('says when the server is silent or gone, and leaves a gap for that time', async () => {
    const pool = openAsyncPool({ queue: new ArrayQueue(1) });
    repeatedly(() => Array.from({ length: 4 }, () => pool.submit(ignore).catch(ignore)));
    const first = openDashboard();
    let { handler } = first;
    const { page, see, press } = await open(await mounted((request, response) => handler(request, response)));
    const stretches = () => page.locator('#refusals canvas').evaluate(stretchesOfRed);
    await until(async () => (await stretches()) > 0);
    const { future } = await pool.submitWhenReady(() => Promise.reject(new Error('before the restart')));
    await future.catch(ignore);
    await see('#log', 'before the restart');

    const held = [];
    handler = (request) => held.push(request);
    await first.close();
    await press('Capture');
    await see('#connection', 'stale');
    await see('#throughput b', '–');
    expect(await page.textContent('#dump')).toBe('Capturing…');

    handler = (request) => request.socket.destroy();
    for (const request of held) handler(request);
    await see('#connection', 'offline');
    await see('#dump', 'The server cannot be reached');

    const before = await stretches();
    ({ handler } = openDashboard());
    await see('#connection', 'live');
    expect(await page.textContent('#dump')).toBe('');
    expect(await page.textContent('#log')).not.toContain('before the restart');
    await until(async () => (await stretches()) > before);
  });
});
