import { execFile } from 'node:child_process';
import { inspect, promisify } from 'node:util';
import { bullmqStore } from '@threadwright/bullmq';
import { BacklogStoreError } from '@threadwright/durable';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { TASKS, until } from '../../durable/test/support/harness.mjs';
import { failureOf, setScene } from '../../durable/test/support/scene.js';
import { withRedis } from './support/needs-redis.js';
import { onRedis, startRedis } from './support/redis-server.mjs';
import { threeProcesses } from './support/three-processes.mjs';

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
  expect(() => bullmqStore({ connection, name: 'x' })).toThrow('no option "name"');
  expect(() => bullmqStore({ connection, queue: 'a:b' })).toThrow('queue must be a name with no colon');
  expect(() => bullmqStore({ connection, lockMs: 0 })).toThrow('lockMs must be an integer');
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
