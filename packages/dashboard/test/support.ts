import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AsyncPoolExecutor, ThreadPoolExecutor } from '@threadwright/core';
import { Backlog, localStore } from '@threadwright/durable';
import { onTestFinished, vi } from 'vitest';
// The built package, since only the build has the page inside it.
import { dashboard } from '../dist/index.js';

export const SPIN = 'spinInAFunctionWithAVeryLongNameThatHasToWrapSomewhere';
export const ignore = () => {};
export const until = (condition) => vi.waitUntil(condition, { timeout: 50_000, interval: 20 });

function stopAfterTest(pool) {
  onTestFinished(() => pool.shutdownGracefully({ timeoutMs: 0, forceTimeoutMs: 50_000 }));
  return pool;
}

const tasks = new URL('./tasks.mjs', import.meta.url);
const defaults = { corePoolSize: 1, interruptGraceMs: 1, onUncaughtError: ignore };
export const openPool = (options = {}) =>
  stopAfterTest(new ThreadPoolExecutor({ tasks, name: 'render', ...defaults, ...options }));
export const openAsyncPool = (options = {}) =>
  stopAfterTest(new AsyncPoolExecutor({ name: 'fetch', ...defaults, ...options }));

/** Call it before opening the pool that it feeds, so that it is closed after that. */
export function openBacklog() {
  const folder = mkdtempSync(join(tmpdir(), 'threadwright-dashboard-'));
  const backlog = new Backlog(localStore(folder), { maxAttempts: 1 });
  onTestFinished(async () => {
    await backlog.close();
    rmSync(folder, { recursive: true });
  });
  return backlog;
}

export function openDashboard(options = {}) {
  const page = dashboard(options);
  onTestFinished(() => page.close());
  return page;
}

/** Resolves to the server's address. */
export async function listen(listener) {
  const server = http.createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
