import { once } from 'node:events';
import http from 'node:http';
import { connect } from 'node:net';
import { json, text } from 'node:stream/consumers';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { AsyncPoolExecutor } from '@threadwright/core';
import express from 'express';
import Fastify from 'fastify';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../../../test/support/project.js';
import { ignore, listen, openAsyncPool, openBacklog, openDashboard, openPool, until } from './support.js';

function client(url) {
  async function ask(method, query, headers = {}) {
    const [response] = await once(http.request(`${url}?${query}`, { method, headers }).end(), 'response');
    const isJson = response.headers['content-type'] === 'application/json';
    return { status: response.statusCode, body: await (isJson ? json : text)(response) };
  }
  return { url, ask, state: async (label = '') => (await ask('GET', `call=state&pool=${label}`)).body };
}

const serve = async (options = {}) => client(await listen(openDashboard(options).handler));

/** Counts the plugins that are attached to the pool. */
function countPlugins(pool) {
  const plugins = new Set();
  const use = pool.use.bind(pool);
  pool.use = (plugin) => {
    const detach = use(plugin);
    plugins.add(plugin);
    return () => plugins.delete(plugin) && detach();
  };
  return plugins;
}

test.each([
  ['node:http', async (handler) => `${await listen(handler)}/any/path`],
  ['Express', async (handler) => `${await listen(express().use(express.json()).use('/a/b', handler))}/a/b/`],
  [
    'Fastify',
    async (handler) => {
      const app = Fastify({ forceCloseConnections: true }).all('/a/b', handler);
      onTestFinished(() => app.close());
      return `${await app.listen({ host: '127.0.0.1', port: 0 })}/a/b`;
    },
  ],
])('it mounts on %s', async (_, mount) => {
  const pool = openPool();
  const { ask, state } = client(await mount(openDashboard({ controls: true }).handler));
  expect(await ask('GET', '')).toEqual({ status: 200, body: expect.stringContaining('<title>Threadwright') });
  expect((await ask('POST', 'call=resize&pool=render&maximumPoolSize=3')).status).toBe(200);
  expect([pool.stats().maximumPoolSize, (await state()).shown.sizes.maximumPoolSize]).toEqual([3, 3]);
});

describe('access', () => {
  test('it is read-only but for the controls that are listed', async () => {
    const pool = openPool();
    for (const controls of [undefined, ['retry']]) {
      const { ask } = await serve({ controls });
      for (const call of ['resize', 'pause', 'resume', 'recycle'])
        expect((await ask('POST', `call=${call}&pool=render&maximumPoolSize=3`)).status).toBe(403);
    }
    const { ask } = await serve({ controls: true });
    expect((await ask('GET', 'call=resize&pool=render&maximumPoolSize=3')).status).toBe(405);
    expect((await ask('POST', 'call=resize&pool=render&corePoolSize=')).body.error).toMatch(/^corePoolSize must be/);
    expect((await ask('POST', 'call=resize&pool=other')).status).toBe(404);
    expect((await ask('POST', 'call=constructor')).status).toBe(404);
    expect(pool.stats()).toMatchObject({ corePoolSize: 1, maximumPoolSize: 1 });
  });

  test('with no authorize, only direct requests from this machine and this origin are answered', async () => {
    const { url, ask } = await serve();
    const { port } = new URL(url);
    for (const headers of [
      { 'x-forwarded-for': '127.0.0.1' },
      { forwarded: 'for=127.0.0.1' },
      { via: '1.1 proxy' },
      { 'x-real-ip': '127.0.0.1' },
      { origin: 'http://other.test' },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
      // What a browser sends after DNS rebinding.
      { host: `other.test:${port}`, 'sec-fetch-site': 'same-origin' },
      { host: `localhost.other.test:${port}` },
    ]) {
      expect((await ask('GET', 'call=state', headers)).status, JSON.stringify(headers)).toBe(403);
    }
    const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
    expect([(await ask('GET', '', link)).status, (await ask('POST', 'call=dump', link)).status]).toEqual([200, 403]);
    expect((await ask('GET', '', { host: `localhost:${port}`, origin: `http://localhost:${port}` })).status).toBe(200);

    const likeNginx = connect(Number(port), '127.0.0.1');
    likeNginx.write(`GET / HTTP/1.0\r\nHost: 127.0.0.1:${port}\r\n\r\n`);
    expect(await text(likeNginx)).toMatch(/^HTTP\/1.1 403/);

    const { handler } = openDashboard();
    const fromAfar = await listen((request, response) => {
      Object.defineProperty(request.socket, 'remoteAddress', { value: '192.0.2.1' });
      handler(request, response);
    });
    expect((await fetch(fromAfar)).status).toBe(403);
  });

  test('authorize decides by request and action, and other origins stay out', async () => {
    const printed = vi.spyOn(console, 'error').mockImplementation(ignore);
    onTestFinished(() => printed.mockRestore());
    openAsyncPool();
    async function authorize({ headers: { user } }, action) {
      if (user === undefined) throw new Error('secret');
      return user === 'admin' || action === 'view';
    }
    const { ask } = await serve({ authorize, controls: true });
    const proxied = { 'x-forwarded-for': '192.0.2.1', host: 'pools.test' };
    const statusOf = async (method, query, headers) => (await ask(method, query, { ...proxied, ...headers })).status;
    const resize = ['POST', 'call=resize&pool=fetch'];
    expect(await statusOf('GET', 'call=state', { user: 'guest' })).toBe(200);
    expect(await statusOf(...resize, { user: 'guest' })).toBe(403);
    expect(await statusOf(...resize, { user: 'admin', origin: 'https://pools.test' })).toBe(200);
    expect(await statusOf(...resize, { user: 'admin', origin: 'https://other.test' })).toBe(403);
    expect(await ask('GET', '')).toEqual({ status: 500, body: { error: expect.not.stringContaining('secret') } });
    expect(printed).toHaveBeenCalledOnce();
  });
});

describe('figures', () => {
  test('a task that is cancelled as it runs is no failure', async () => {
    const pool = openAsyncPool();
    const { state } = await serve({ pools: [pool] });
    await state();
    function wait({ signal }) {
      return once(signal, 'abort');
    }
    const future = pool.submit(wait);
    await until(() => pool.threads()[0]?.state === 'running');
    future.cancel();
    const { tasks, samples } = await until(async () => {
      const { shown } = await state();
      return shown.samples.some(({ cancelled }) => cancelled > 0) && shown;
    });
    expect(tasks).toMatchObject([{ name: 'wait', succeeded: 0, failed: 0, cancelled: 1 }]);
    expect(samples.filter(({ failed }) => failed > 0)).toEqual([]);
  });

  test('a task that times out in the queue is a failure, and no thread has completed it', async () => {
    const pool = openPool();
    const { state } = await serve();
    await state();
    pool.execute('wait');
    await expect(pool.submit('echo', 1, { queueTimeoutMs: 1 })).rejects.toThrow('did not start');
    expect((await state()).shown).toMatchObject({
      threads: [{ completed: 0 }],
      tasks: [{ name: 'echo', succeeded: 0, failed: 1 }],
    });
  });

  test('a pool that is shutting down cannot be paused or recycled, and says so', async () => {
    const pool = openPool();
    const { ask } = await serve({ controls: true });
    pool.execute('wait');
    pool.shutdown();
    for (const call of ['pause', 'recycle'])
      expect(await ask('POST', `call=${call}&pool=render`)).toEqual({
        status: 409,
        body: { error: 'That pool is shutting down' },
      });
  });

  test('pools of one name are told apart, and only the listed ones are shown', async () => {
    const pools = [openAsyncPool(), openAsyncPool({ corePoolSize: 2 })];
    openAsyncPool({ name: 'private' });
    const { state, ask } = await serve({ pools });
    expect((await state()).pools.map(({ label }) => label)).toEqual(['fetch', 'fetch (2)']);
    expect((await ask('POST', 'call=dump&pool=private')).status).toBe(404);
    await pools[0].close();
    expect((await state()).shown).toMatchObject({ label: 'fetch (2)', sizes: { corePoolSize: 2 } });
  });

  test('only so many task names are told apart', async () => {
    const pool = openPool();
    const { state } = await serve();
    await state();
    await Promise.allSettled(Array.from({ length: 150 }, (_, index) => pool.submit(`missing-${index}`)));
    const { tasks } = (await state()).shown;
    expect([tasks.length, tasks.at(-1)]).toMatchObject([101, { name: null, failed: 50 }]);
  });

  test('a backlog that fails or hangs says so, and hides no other', async () => {
    const [open, closed] = [openBacklog(), openBacklog()];
    await Promise.all([open.add('echo'), closed.close()]);
    const size = vi.fn(() => new Promise(ignore));
    const { ask } = await serve({
      backlogs: { open, closed, hung: { size, deadLetters: ignore, retryDeadLetter: ignore } },
    });
    await open.size();
    const [{ body }] = await Promise.all([ask('GET', 'call=backlogs'), ask('GET', 'call=backlogs')]);
    expect(body).toMatchObject([
      { name: 'open', stored: 1, deadLetters: [] },
      { name: 'closed', problem: expect.stringContaining('The backlog is closed') },
      { name: 'hung', problem: 'Its store does not answer' },
    ]);
    expect(size).toHaveBeenCalledOnce();
  });
});

describe('cost', () => {
  test('nothing is attached to a pool before a viewer comes, after the last has gone, or after close', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const plugins = countPlugins(openAsyncPool());
    const page = openDashboard();
    const { state, ask } = client(await listen(page.handler));
    expect(plugins.size).toBe(0);
    for (const leave of [() => vi.advanceTimersByTime(11_000), page.close]) {
      await state();
      const forOne = plugins.size;
      await state();
      expect([forOne > 0, plugins.size]).toEqual([true, forOne]);
      leave();
      await until(() => plugins.size === 0);
    }
    expect((await ask('GET', 'call=state')).status).toBe(503);
  });

  test('a viewer keeps no forgotten pool alive', async () => {
    setFlagsFromString('--expose-gc');
    const { state } = await serve();
    const forget = async () => {
      const pool = new AsyncPoolExecutor({ name: 'lost' });
      expect((await state()).shown.label).toBe(pool.name);
      return new WeakRef(pool);
    };
    const reference = await forget();
    await until(() => runInNewContext('gc')() ?? reference.deref() === undefined);
  });

  test('it does not keep the process alive, even with a viewer', async () => {
    const main = `const { createServer } = require('node:http');
      const { AsyncPoolExecutor } = require('@threadwright/core');
      const pool = new AsyncPoolExecutor({ name: 'idle' });
      const page = require('@threadwright/dashboard').dashboard({ pools: [pool] });
      const server = createServer(page.handler).listen(0, '127.0.0.1', async () => {
        const response = await fetch('http://127.0.0.1:' + server.address().port + '/?call=state');
        console.log((await response.json()).shown.label);
        server.close().closeAllConnections();
        setTimeout(() => console.log('still alive'), 5000).unref();
      });`;
    expect((await project({ 'main.cjs': main }).run(['main.cjs'])).stdout).toBe('idle\n');
  });
});

test.each([
  [{ pool: [] }, /Unknown option pool/],
  [{ pools: [{}] }, /Each of pools must be a Threadwright executor/],
  [{ backlogs: [] }, /backlogs must be an object of backlogs by name/],
  [{ backlogs: { jobs: {} } }, /backlogs.jobs must be a Backlog/],
  [{ controls: ['delete'] }, /Each of controls must be one of resize/],
  [{ authorize: true }, /authorize must be a function/],
])('it refuses the options %j', (options, message) => {
  expect(() => openDashboard(options)).toThrow(message);
});
