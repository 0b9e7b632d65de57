import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { inspect, promisify } from 'node:util';
import { bullmqStore } from '@threadwright/bullmq';
import { BacklogStoreError } from '@threadwright/durable';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { expectStoredTasksOfFormat1 } from '../../durable/test/support/format-1.js';
import { TASKS, until } from '../../durable/test/support/harness.mjs';
import { permissionFlags, runWithPermissions } from '../../durable/test/support/permissions.js';
import { failureOf, setScene } from '../../durable/test/support/scene.js';
import { withRedis } from './support/needs-redis.js';
import { startProxy } from './support/redis-proxy.mjs';
import { onRedis, startRedis } from './support/redis-server.mjs';
import { threeProcesses } from './support/three-processes.mjs';

const STARTS_KEY = 'bull:threadwright:threadwright:starts';

async function set({ password, toConnection = (connection) => connection } = {}) {
  const redis = await startRedis({ password });
  onTestFinished(() => redis.remove());
  const scene = await setScene(() =>
    onRedis({ connection: toConnection(redis.connection), timeoutMs: 1_000, lockMs: 1_500 }),
  );
  return { redis, ...scene };
}

test('wrong options are refused by name, and there is no default server', () => {
  const connection = { path: '/nonexistent/redis.sock' };
  for (const wrong of [
    undefined,
    {},
    'localhost',
    { ...connection, retryStrategy() {} },
    { ...connection, keyPrefix: 'x' },
  ]) {
    expect(() => bullmqStore({ connection: wrong })).toThrow('connection must be');
  }
  expect(() => bullmqStore({ connection, name: 'x' })).toThrow('Unknown option name');
  expect(() => bullmqStore({ connection, queue: 'a:b' })).toThrow('queue must be a name with no colon');
  expect(() => bullmqStore({ connection, lockMs: 0 })).toThrow(
    'lockMs must be a whole number from 1 to 2147483647, but is 0',
  );
  expect(() => bullmqStore({ connection: 'redis://127.0.0.1:1?keyPrefix=x' })).toThrow('no keyPrefix (use prefix)');
});

test.each([
  'redis://:7654321@127.0.0.1:1',
  { connection: 'redis://:7654321@127.0.0.1:1?keyPrefix=x' },
  { connection: 'redis://:7654321@127.0.0.1:port' },
  { connection: new URL('redis://:7654321@127.0.0.1:1') },
  { url: 'redis://:7654321@127.0.0.1:1' },
  { connection: { port: 1 }, password: 7654321 },
  { connection: { port: 1 }, queue: 'redis://:7654321@127.0.0.1:1' },
])('the error for the options %j leaves out the password', async (options) => {
  const error = await failureOf((async () => bullmqStore(options))());
  expect(error.code).toBe('ERR_THREADWRIGHT_INVALID_OPTION');
  expect(inspect(error, { depth: null })).not.toContain('7654321');
});

withRedis(() => {
  test('three processes finish everything while one is killed and Redis restarts', async () => {
    const report = await threeProcesses({ rounds: 1, outageMs: 1_500 });
    expect(report).toMatchObject({ lost: 0, deadLetters: 0 });
    expect(report.acknowledged).toBeGreaterThan(0);
  });

  test.each(['before the first call', 'after it'])(
    'if Redis goes down %s, add fails and the pool resumes by itself',
    async (when) => {
      const scene = await set();
      if (when === 'before the first call') await scene.redis.kill();
      scene.startPool();
      if (when === 'after it') {
        await scene.backlog.add('nothing');
        await scene.drained();
        await scene.redis.kill();
      }
      await until(() => scene.errors.length > 0);
      const errors = await Promise.all(
        Array.from({ length: 5_000 }, () => failureOf(scene.backlog.add('work', scene.input('failed')))),
      );
      expect(errors.every((error) => error instanceof BacklogStoreError)).toBe(true);
      expect(errors[0].message).toContain('ECONNREFUSED');

      await scene.redis.start();
      await scene.backlog.add('work', scene.input('later'));
      await scene.drained();
      expect(scene.starts()).toMatchObject([{ label: 'later', attempt: 1 }]);
      expect(scene.errors.every((error) => error instanceof BacklogStoreError)).toBe(true);
      expect(scene.origins.every((origin) => origin.willRetry)).toBe(true);
    },
  );

  test('add fails when Redis stops answering', async () => {
    const scene = await set();
    await scene.backlog.add('nothing');
    scene.redis.signal('SIGSTOP');
    await expect(scene.backlog.add('nothing')).rejects.toThrow('no answer within 1000 ms');
    scene.redis.signal('SIGCONT');
    await scene.backlog.add('nothing');
  });

  test.each(['SIGKILL', 'SIGSTOP'])('a pool terminates after Redis got %s, and its tasks come back', async (signal) => {
    const scene = await set();
    for (const label of ['a', 'b']) await scene.backlog.add('work', scene.input(label, { latch: scene.latch }));
    const pool = scene.startPool();
    await scene.started(1);
    scene.redis.signal(signal);
    scene.openLatch();
    await pool.close();

    await scene.redis.kill();
    await scene.redis.start();
    scene.startPool();
    await scene.drained();
    expect(scene.attemptsOf('a')).toEqual([1, 2]);
  });

  test('a URL carries its password to the threads, and a wrong one stays out of the error', async () => {
    const password = 'right-password';
    const urlWith =
      (secret) =>
      ({ host, port }) =>
        `redis://:${secret}@${host}:${port}/2`;
    const scene = await set({ password, toConnection: urlWith(password) });
    await scene.backlog.add('work', scene.input('a', { steps: ['kill'] }));
    await scene.startService().exited;
    scene.startPool();
    await scene.drained();
    expect(scene.attemptsOf('a')).toEqual([1, 2]);

    const wrong = await set({ password, toConnection: urlWith('wrong-password') });
    const printed = inspect(await failureOf(wrong.backlog.add('nothing')), { depth: null });
    expect(printed).toContain('WRONGPASS');
    expect(printed).not.toContain('wrong-password');
  });

  test('a database that does not exist is an error, and database 0 is left alone', async () => {
    const scene = await set({ toConnection: (connection) => ({ ...connection, db: 99 }) });
    scene.startPool();
    await expect(scene.backlog.add('nothing')).rejects.toThrow('DB index is out of range');
    await until(() => scene.errors.length > 0);
    expect(scene.errors).toMatchObject([{ message: expect.stringContaining('DB index is out of range') }]);
    const admin = new Redis(scene.redis.connection);
    onTestFinished(() => admin.disconnect());
    expect(await admin.keys('*')).toEqual([]);
  });

  test.each(['+client', '-client'])(
    "a thread's later starts are counted too, where the access rules say %s",
    async (rule) => {
      const scene = await set();
      const admin = new Redis(scene.redis.connection);
      await admin.call('ACL', 'SETUSER', 'default', rule);
      admin.disconnect();
      for (const label of ['first', 'second']) await scene.backlog.add('work', scene.input(label));
      await scene.backlog.add('work', scene.input('third', { steps: ['kill'] }));
      await scene.startService().exited;
      scene.startPool();
      await scene.drained();
      expect(scene.attemptsOf('third')).toEqual([1, 2]);
    },
  );

  test("a URL's parameters do not override what the store needs", async () => {
    const parameters = 'maxRetriesPerRequest=3&retryStrategy=x&reconnectOnError=x&stringNumbers=1&lazyConnect=';
    const scene = await set({ toConnection: ({ host, port }) => `redis://${host}:${port}?${parameters}` });
    scene.startPool();
    await scene.backlog.add('work', scene.input('a'));
    await scene.drained();
    expect([scene.attemptsOf('a'), scene.errors]).toEqual([[1], []]);
  });

  test.each(['6.2', '7'])(
    'after a failover in the words of Redis %s, adds, verdicts and starts go to the new primary',
    async (version) => {
      const redis = await startRedis();
      const proxy = await startProxy(redis.connection, version);
      onTestFinished(() => Promise.all([proxy.close(), redis.remove()]));
      const scene = await setScene(() => onRedis({ connection: proxy.connection }));
      const admin = new Redis(redis.connection);
      onTestFinished(() => admin.disconnect());
      await scene.backlog.add('work', scene.input('before', { latch: scene.latch }));
      scene.startPool();
      await scene.started(1);

      proxy.failOver();
      await expect(scene.backlog.add('nothing')).rejects.toThrow('READONLY');
      scene.openLatch();
      await scene.drained();
      const id = await scene.backlog.add('work', scene.input('after', { latch: `${scene.latch}-never` }));
      await until(() => admin.hget(STARTS_KEY, id));
      expect(scene.attemptsOf('before')).toEqual([1]);
      expect(scene.origins.every((origin) => origin.willRetry)).toBe(true);
    },
  );

  test('no record of a start outlives its job', async () => {
    const scene = await set();
    const admin = new Redis(scene.redis.connection);
    onTestFinished(() => admin.disconnect());
    await admin.hset(STARTS_KEY, 'left by a crash', '1 1');
    const id = await scene.backlog.add('throwInput');
    await Promise.all(Array.from({ length: 100 }, () => scene.backlog.add('nothing')));
    scene.startPool();
    await scene.drained();
    await scene.backlog.removeDeadLetter(id);
    await until(async () => (await admin.exists(STARTS_KEY)) === 0);
  });

  test('jobs in format 1 open whole, with a task in each state', async () => {
    const scene = await set();
    const admin = new Redis(scene.redis.connection);
    onTestFinished(() => admin.disconnect());
    const commands = JSON.parse(readFileSync(new URL('./fixtures/jobs-1.json', import.meta.url), 'utf8'));
    for (const command of commands) await admin.call(...command);
    await expectStoredTasksOfFormat1(scene);
  });

  test("under Node's permission model it needs only the documented flags", async () => {
    const scene = await set();
    const flags = permissionFlags(['--allow-fs-read=*', '--allow-worker', '--allow-net']);
    expect(await runWithPermissions(scene.store, flags)).toBe('ran');
    if (!flags.includes('--allow-net')) return;
    expect(
      await runWithPermissions(
        scene.store,
        flags.filter((flag) => flag !== '--allow-net'),
      ),
    ).toContain('--allow-net');
  });

  test('a job that is no task becomes a dead letter', async () => {
    const scene = await set();
    const queue = new Queue('threadwright', { connection: scene.redis.connection });
    await queue.add('nothing', { some: 'data' });
    await queue.close();
    scene.startPool();
    await scene.drained();
    expect(await scene.backlog.deadLetters()).toMatchObject([
      { name: 'nothing', error: expect.any(BacklogStoreError) },
    ]);
  });

  test('a CommonJS program exits by itself once its pool is closed', async () => {
    const scene = await set();
    const program = `
      const { ThreadPoolExecutor } = require('@threadwright/core');
      const { Backlog } = require('@threadwright/durable');
      const { bullmqStore } = require('@threadwright/bullmq');
      const backlog = new Backlog(bullmqStore(JSON.parse(process.argv[1])));
      const pool = new ThreadPoolExecutor({ tasks: new URL('${TASKS}'), plugins: [backlog, { afterExecute: () => pool.shutdown() }] });
      backlog.add('work', JSON.parse(process.argv[2]));`;
    const values = [scene.store.argument, scene.input('a')].map((value) => JSON.stringify(value));
    await promisify(execFile)(process.execPath, ['-e', program, ...values], {
      cwd: new URL('..', import.meta.url),
      timeout: 50_000,
    });
    expect([scene.attemptsOf('a'), await scene.backlog.size()]).toEqual([[1], 0]);
  });
});
