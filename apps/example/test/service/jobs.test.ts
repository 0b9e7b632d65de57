import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataFolder, startService } from './service.js';

/** Asks, as a client would, until the job has finished. */
async function finished(service, id) {
  for (;;) {
    const job = await (await service.call('GET', `/jobs/${id}`)).json();
    if (job.state !== 'pending') return job;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

test('a job is accepted, looked up, fetched and deleted', async () => {
  const service = await startService();
  // Jobs have their own pool.
  await service.hang();
  const accepted = await service.post('/jobs?title=<i>', '# Report');
  const { id } = await accepted.json();
  expect([accepted.status, accepted.headers.get('location')]).toEqual([202, `/jobs/${id}`]);

  expect(await finished(service, id)).toEqual({ id, state: 'done', result: `/jobs/${id}/result` });
  const page = await (await service.call('GET', `/jobs/${id}/result`)).text();
  expect(page).toMatch(/<title>&lt;i&gt;<\/title>.*<h1>Report<\/h1>/s);

  expect((await service.call('DELETE', `/jobs/${id}`)).status).toBe(204);
  expect((await service.call('GET', `/jobs/${id}`)).status).toBe(404);
  expect((await service.call('GET', `/jobs/${randomUUID()}/result`)).status).toBe(404);
  expect((await service.call('GET', '/jobs/..%2Fbacklog')).status).toBe(400);
});

test('accepted jobs outlive kill -9, and a move of the data', async () => {
  const data = dataFolder();
  const filler = '```js\nconst a = [1, 2].map((b) => b);\n```\n'.repeat(300);
  const ids = [];
  // The kill proves nothing unless it leaves work unfinished.
  while (ids.every((id) => existsSync(join(data, 'jobs', `${id}.html`)))) {
    const first = await startService([], data);
    const posts = Array.from({ length: 20 }, (_, index) => first.post('/jobs', `# ${ids.length + index}\n${filler}`));
    for (const post of posts) ids.push((await (await post).json()).id);
    first.child.kill('SIGKILL');
    await first.exited;
  }

  const moved = join(dataFolder(), 'moved');
  renameSync(data, moved);
  mkdirSync(data);
  const second = await startService([], moved);
  for (const [index, id] of ids.entries()) {
    const { result } = await finished(second, id);
    expect(await (await second.call('GET', result)).text()).toContain(`<h1>${index}</h1>`);
  }
});

test('a job that keeps failing says why', async () => {
  const service = await startService(['--timeout', '1']);
  const { id } = await (await service.post('/jobs', '```js\nconst a = 1;\n```\n'.repeat(20_000))).json();
  expect((await service.call('GET', `/jobs/${id}/result`)).status).toBe(409);
  expect((await service.call('DELETE', `/jobs/${id}`)).status).toBe(409);
  expect(await finished(service, id)).toMatchObject({
    state: 'failed',
    attempts: 3,
    error: expect.stringContaining('TimeoutError'),
  });
});
