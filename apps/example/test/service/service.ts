import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';

export const main = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

export function dataFolder() {
  const data = mkdtempSync(join(tmpdir(), 'example-service-'));
  onTestFinished(() => rmSync(data, { recursive: true, maxRetries: 5 }));
  return data;
}

/** Starts the built service with one thread, and with a timeout that no test meets by accident. */
export async function startService(args = [], data = dataFolder(), launch = (flags) => spawn(process.execPath, flags)) {
  const defaults = ['--serve', '--port', '0', '--threads', '1', '--timeout', '60000', '--data', data];
  const child = launch([main, ...defaults, ...args]);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr += text;
  });
  const exited = once(child, 'close').then(([code]) => ({ code, stderr }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  const url = (await nextLine())?.match(/^Listening on (.*)/)[1];
  if (url === undefined) throw new Error(`The service did not start: ${(await exited).stderr}`);

  const call = (method, path, init = {}) => fetch(url + path, { method, ...init });

  /** Asks until the answer passes the test, and resolves to that answer. */
  const until = (path, passes) =>
    vi.waitUntil(
      async () => {
        const answer = await (await call('GET', path)).json();
        return passes(answer) && answer;
      },
      { timeout: 50_000, interval: 20 },
    );
  const untilPool = (passes) => until('/pools?call=state&pool=render', ({ shown }) => passes(shown));

  return {
    url,
    child,
    exited,
    nextLine,
    call,
    post: (path, body, init = {}) => call('POST', path, { body, ...init }),
    untilStatus: (passes) => until('/status', passes),
    metrics: async () => (await call('GET', '/metrics')).text(),
    async spansOf(response) {
      await response.arrayBuffer();
      return (await call('GET', `/traces/${response.headers.get('x-trace-id')}`)).json();
    },
    untilQueued: (count) => untilPool(({ queued }) => queued === count),
    /** Occupies the thread, so that requests queue, until the returned function is called. */
    async hang() {
      await call('PUT', '/drills/hang?seconds=60');
      await untilPool(({ threads }) => threads.some(({ tasks }) => tasks[0]?.name === 'spinForever'));
      return () => call('DELETE', '/drills/hang');
    },
  };
}
