import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { dataFolder, main, startService } from './service.js';

test.each([[[]], [['--processes']]])('SIGTERM under load answers every accepted request (%j)', async (args) => {
  const service = await startService(args);
  await service.hang();
  const queued = Array.from({ length: 40 }, (_, index) => service.post('/render', `${index}`));
  await service.untilQueued(40);
  await service.call('PUT', '/drills/overload');
  // The server has taken this request, and its body comes only after the signal.
  const uploading = http.request(`${service.url}/render`, { method: 'POST', headers: { expect: '100-continue' } });
  await once(uploading, 'continue');

  service.child.kill('SIGTERM');
  expect(await service.nextLine()).toBe('Stopping on SIGTERM');
  const late = await service.post('/render', 'late');
  expect([late.status, await late.json()]).toEqual([503, { error: 'The service is stopping' }]);

  const pages = await Promise.all(queued.map(async (response) => (await response).text()));
  expect(pages).toEqual(queued.map((_, index) => `<p>${index}</p>\n`));
  // An answer that is larger than a socket's buffers.
  const [response] = await once(uploading.end('"'.repeat(1_000_000)), 'response');
  expect(response.headers.connection).toBe('close');
  expect((await text(response)).length).toBe(6_000_008);
  expect(await service.nextLine()).toBe('Stopped, with every request answered');
  expect(await service.exited).toEqual({ code: 0, stderr: '' });
});

test("the service stops gracefully when npm's shell dies of a signal", async () => {
  const env = { ...process.env, npm_lifecycle_event: 'start' };
  // The command after it keeps any shell from replacing itself with the service.
  const inShell = (flags) => spawn('sh', ['-c', '"$0" "$@"; exit', process.execPath, ...flags], { env });
  const service = await startService([], dataFolder(), inShell);
  await service.hang();
  const queued = service.post('/render', 'kept');
  await service.untilQueued(1);

  service.child.kill('SIGTERM');
  expect(await service.nextLine()).toBe('Stopping on the end of npm');
  expect(await (await queued).text()).toBe('<p>kept</p>\n');
  expect(await service.nextLine()).toBe('Stopped, with every request answered');
});

function failToStart(...args) {
  const run = spawnSync(process.execPath, [main, '--serve', '--data', dataFolder(), ...args], { encoding: 'utf8' });
  expect(run.status).toBe(2);
  return run.stderr;
}

test('a wrong option is named, with what is allowed', () => {
  expect(failToStart('--queue', 'stack')).toMatch(/--queue must be one of priority, array, .*, not "stack"/);
  expect(failToStart('--port', '1e3')).toMatch(/--port must be a whole number from 0 to 65535, not "1e3"/);
});

test('a port that is taken ends the process', async () => {
  const { url } = await startService();
  expect(failToStart('--port', new URL(url).port)).toMatch(/address already in use/);
});
