import { execFile, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { gunzipSync } from 'node:zlib';
import { BacklogStoreError, localStore } from '@threadwright/durable';
import { describe, expect, test } from 'vitest';
import { openEnvironment } from '../src/local/open.js';
import { expectStoredTasksOfFormat1 } from './support/format-1.js';
import { local, TASKS, until } from './support/harness.mjs';
import { killRounds } from './support/kill-rounds.mjs';
import { permissionFlags, runWithPermissions } from './support/permissions.js';
import { richValue } from './support/rich-value.mjs';
import { failureOf, setScene } from './support/scene.js';

const set = (name = 'store') => setScene((directory) => local(join(directory, name)));
const LONG_NAME = 'a-long-name'.repeat(12);

/** Runs a program that has `backlog` and `newPool`, after `limits` in its shell. Resolves to what it prints. */
async function runProgram(scene, body, limits = 'true') {
  const program = `
    const { ThreadPoolExecutor } = require('@threadwright/core');
    const { Backlog, localStore } = require('@threadwright/durable');
    const backlog = new Backlog(localStore(process.argv[1]), { backoffMs: 300 });
    const newPool = () => new ThreadPoolExecutor({ tasks: new URL('${TASKS}'), plugins: [backlog], onUncaughtError() {} });
    (async () => { ${body} })();`;
  const command = ['-c', `${limits} && exec "$@"`, 'sh', process.execPath, '-e', program, scene.store.argument];
  return (await promisify(execFile)('sh', command, { cwd: new URL('..', import.meta.url), timeout: 50_000 })).stdout;
}

/** What lmdb's race does to the lock file. It is a program, since closing the file would release this process's locks. */
const moveLockFileBack = (commits) => `
  const lock = fs.openSync(process.argv[1], 'r+');
  const lastCommit = new BigUint64Array(1);
  fs.readSync(lock, lastCommit, 0, 8, 8);
  lastCommit[0] -= ${commits}n;
  fs.writeSync(lock, lastCommit, 0, 8, 8);`;

test('kill -9 at random moments loses no acknowledged task', async () => {
  const report = await killRounds({ rounds: 6, seed: 1 });
  expect(report).toMatchObject({ lost: 0, repeatedAttemptNumbers: 0, deadLetters: 0, errors: [] });
  expect(report.acknowledged).toBeGreaterThan(0);
});

test.each([1, 2, 3])('no commit is undone when a process that opens the store is %i behind', async (commits) => {
  const scene = await set();
  for (let count = 0; count < 5; count++) await scene.backlog.add('nothing');
  await promisify(execFile)(process.execPath, [
    '-e',
    moveLockFileBack(commits),
    join(scene.store.argument, 'lock.mdb'),
  ]);
  await Promise.all([scene.backlog.add('nothing'), scene.backlog.add('nothing')]);
  await scene.backlog.close();
  expect(await runProgram(scene, 'console.log(await backlog.size())')).toBe('7\n');
});

test('a store written in layout 1 is still readable, with a task in each state', async () => {
  const scene = await set();
  mkdirSync(scene.store.argument);
  writeFileSync(
    join(scene.store.argument, 'data.mdb'),
    gunzipSync(readFileSync(new URL('./fixtures/store-1.mdb.gz', import.meta.url))),
  );
  expect(await scene.backlog.size()).toBe(3);
  const pool = scene.startPool();
  await scene.drained();
  expect(pool.stats()).toMatchObject({ completedTaskCount: 3, failedTaskCount: 0 });
  const [letter] = await scene.backlog.deadLetters();
  expect(letter).toMatchObject({ id: 'dead', attempts: 1, error: { message: 'it failed' } });
  expect(letter.input).toStrictEqual(richValue());
});

test.each(['store', LONG_NAME])('a suspended process keeps its task, in %s', async (name) => {
  const scene = await set(name);
  await scene.backlog.add('work', scene.input('long', { latch: scene.latch }));
  const service = scene.startService();
  await scene.started(1);
  service.child.kill('SIGSTOP');
  const pool = scene.startPool();
  // A consumer looks for the dead before it first leases.
  await scene.backlog.add('work', scene.input('later'));
  await until(() => pool.stats().completedTaskCount === 1);
  expect(scene.attemptsOf('long')).toEqual([1]);

  await service.kill();
  scene.openLatch();
  await scene.drained();
  await pool.close();
  expect(readdirSync(join(scene.store.argument, 'holders'))).toEqual([]);
});

test('a store in format 1 opens whole, with a task in each state', async () => {
  const scene = await set();
  const files = JSON.parse(gunzipSync(readFileSync(new URL('./fixtures/directory-1.json.gz', import.meta.url))));
  mkdirSync(join(scene.store.argument, 'holders'), { recursive: true });
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(scene.store.argument, name), bytes, 'base64');
  await expectStoredTasksOfFormat1(scene);
});

describe('a live process keeps its task, and loses it once dead', () => {
  const socketsOf = (holders) =>
    readdirSync(holders)
      .filter((name) => name.endsWith('.sock'))
      .map((name) => join(holders, name));

  test.each([
    ['its socket file is removed', (holders) => rmSync(socketsOf(holders)[0])],
    ['all its files are removed', (holders) => rmSync(holders, { recursive: true })],
    [
      'its socket refuses connections, as a busy one does on macOS',
      (holders) => {
        const [socket] = socketsOf(holders);
        rmSync(socket);
        spawnSync(process.execPath, [
          '-e',
          'net.createServer().listen(process.argv[1], () => process.kill(process.pid, 9))',
          socket,
        ]);
      },
    ],
  ])('when %s', async (_, disturb) => {
    const scene = await set();
    await scene.backlog.add('work', scene.input('long', { latch: scene.latch }));
    const service = scene.startService();
    await scene.started(1);
    service.child.kill('SIGSTOP');
    disturb(join(scene.store.argument, 'holders'));
    const pool = scene.startPool({ corePoolSize: 2 });
    // A consumer looks for the dead before it first leases.
    await scene.backlog.add('work', scene.input('later'));
    await until(() => pool.stats().completedTaskCount === 1);
    expect(pool.stats().taskCount).toBe(1);

    await service.kill();
    scene.openLatch();
    await scene.drained();
    expect([scene.attemptsOf('long').length, scene.errors]).toEqual([2, []]);
  });
});

test.runIf(process.platform === 'linux')('a consumer in a worker thread loses its task with that thread', async () => {
  const scene = await set();
  await scene.backlog.add('work', scene.input('long', { latch: scene.latch }));
  const program = `
    const require_ = require('node:module').createRequire('${TASKS}');
    const { ThreadPoolExecutor } = require_('@threadwright/core');
    const { Backlog, localStore } = require_('@threadwright/durable');
    const backlog = new Backlog(localStore(require('node:worker_threads').workerData));
    new ThreadPoolExecutor({ tasks: new URL('${TASKS}'), plugins: [backlog] });`;
  const worker = new Worker(program, { eval: true, workerData: scene.store.argument });
  await scene.started(1);
  await worker.terminate();
  scene.openLatch();
  scene.startPool();
  await scene.drained();
  expect(scene.attemptsOf('long')).toEqual([1, 2]);
});

test("a pool's statistics, which can run hooks, are not read inside a write transaction", async () => {
  const scene = await set();
  const inTransaction = [];
  const store = localStore(scene.store.argument);
  let handled = 0;
  const subscription = store.consume({
    limit: () => inTransaction.push(/node_modules.lmdb/.test(new Error().stack)) && 2,
    handle: async () => ++handled && { kind: 'done' },
    onError: (error) => scene.errors.push(error),
  });
  for (let count = 0; count < 5; count++) await scene.backlog.add('nothing');
  await scene.drained();
  await subscription.stop();
  await store.close();
  expect([handled, inTransaction.includes(true), scene.errors]).toEqual([5, false, []]);
});

test('a new store flushes its directory and those above it, and has room for 1,024 readers', async () => {
  const scene = await set('new/store');
  const body = `
    const { open } = fs.promises;
    const flushed = [];
    fs.promises.open = async (path, ...rest) => {
      const handle = await open(path, ...rest);
      const sync = handle.sync.bind(handle);
      return Object.assign(handle, { sync: () => sync().then(() => flushed.push(path)) });
    };
    await backlog.add('nothing');
    console.log(JSON.stringify(flushed));`;
  const flushed = JSON.parse(await runProgram(scene, body));
  expect(flushed.slice(0, 3)).toEqual([scene.store.argument, join(scene.directory, 'new'), scene.directory]);
  const root = await openEnvironment(scene.store.argument);
  expect(root.getStats().maxReaders).toBeGreaterThanOrEqual(1_024);
  await root.close();
});

describe("under Node's permission model", () => {
  const flagsFor = ({ store }) =>
    permissionFlags([
      `--allow-fs-read=${fileURLToPath(new URL('../../..', import.meta.url))}*`,
      `--allow-fs-read=${store.argument}/*`,
      `--allow-fs-write=${store.argument}/*`,
      '--allow-worker',
      '--allow-addons',
      '--allow-child-process',
      '--allow-net',
    ]);

  test('a store works and opens again with the documented flags', async () => {
    const scene = await set();
    for (const _time of [1, 2]) expect(await runWithPermissions(scene.store, flagsFor(scene))).toBe('ran');
  });

  test.each(permissionFlags(['--allow-addons', '--allow-child-process', '--allow-fs-write', '--allow-net']).slice(1))(
    'the error names %s if it is missing',
    async (missing) => {
      const scene = await set();
      const printed = await runWithPermissions(
        scene.store,
        flagsFor(scene).filter((flag) => !flag.startsWith(missing)),
      );
      expect(printed).toMatch(new RegExp(`^BacklogStoreError: .*needs ${missing}`));
    },
  );
});

test('a process stays alive for its stored tasks, retries included, and then exits by itself', async () => {
  const scene = await set();
  await runProgram(
    scene,
    `newPool(); await backlog.add('work', ${JSON.stringify(scene.input('a', { steps: ['throw'] }))});`,
  );
  expect([scene.attemptsOf('a'), await scene.backlog.size()]).toEqual([[1, 2], 0]);
});

test('when the file cannot grow, add fails and what was acknowledged is there', async () => {
  const scene = await set();
  const fill = `for (let count = 0; ; count++) {
    try { await backlog.add('nothing', Buffer.alloc(50_000)); }
    catch ({ name, message }) { return console.log(JSON.stringify({ count, name, message })); }
  }`;
  const { count, name, message } = JSON.parse(await runProgram(scene, fill, 'ulimit -f 2000'));
  expect(count).toBeGreaterThan(0);
  expect([name, message]).toEqual(['BacklogStoreError', expect.stringMatching(/disk is full|too large/)]);
  expect(await scene.backlog.size()).toBe(count);
});

describe('the check at opening', () => {
  /** Reopens a store of one task, with preloads that run `code` in the checking process if they reach it. */
  async function reopenWith(preloads) {
    const scene = await set();
    await scene.backlog.add('nothing');
    await scene.backlog.close();
    const flags = Object.entries(preloads).map(([name, code]) => {
      const file = join(scene.directory, name);
      writeFileSync(file, `const fs = require('node:fs'); ${code}`);
      return `--require "${file}"`;
    });
    const body = `process.env.NODE_OPTIONS = ${JSON.stringify(flags.join(' '))};
      console.log(await backlog.size().catch((error) => error.message));`;
    return { printed: await runProgram(scene, body), files: readdirSync(scene.directory) };
  }

  test("gets Yarn's loader, and no other preload", async () => {
    const mark = "fs.writeFileSync(__filename + '.ran', '')";
    const { printed, files } = await reopenWith({ 'agent.cjs': mark, '.pnp.cjs': mark });
    expect([printed, files.filter((name) => name.endsWith('.ran'))]).toEqual(['1\n', ['.pnp.cjs.ran']]);
  });

  test('starts again after a signal that was meant for the whole service', async () => {
    const dieOnce = `if (!fs.existsSync(__filename + '.ran')) {
      fs.writeFileSync(__filename + '.ran', '');
      process.kill(process.pid, 'SIGTERM');
    }`;
    expect(await reopenWith({ '.pnp.cjs': dieOnce })).toEqual({
      printed: '1\n',
      files: expect.arrayContaining(['.pnp.cjs.ran']),
    });
  });

  test.each([
    ['Electron', "process.versions.electron = '40.0.0'"],
    ['a single executable', "process.getBuiltinModule('node:sea').isSea = () => true"],
    ["another packager's executable", "process.execPath = '/opt/app/server'"],
  ])('starts no process in %s, and a stale lock file is still repaired', async (_, pretend) => {
    const scene = await set();
    await runProgram(scene, "await backlog.add('nothing')");
    const body = `
      const node = process.execPath;
      ${pretend};
      child_process.ChildProcess.prototype.spawn = () => console.log('a process was started');
      const own = new Backlog(localStore(process.argv[1]));
      await own.add('nothing');
      child_process.execFileSync(node, ['-e', ${JSON.stringify(moveLockFileBack(1))}, process.argv[1] + '/lock.mdb']);
      await Promise.all([own.add('nothing'), own.size(), own.add('nothing')]);
      console.log(await own.size());`;
    expect(await runProgram(scene, body)).toBe('4\n');
  });

  test('names a signal that keeps coming', async () => {
    const { printed } = await reopenWith({ '.pnp.cjs': "process.kill(process.pid, 'SIGKILL')" });
    expect(printed).toContain('was ended by SIGKILL');
  });
});

describe('damage', () => {
  test.each([
    ['emptied', () => Buffer.alloc(0)],
    ['replaced', (bytes) => randomBytes(bytes.length)],
    ['cut short', (bytes) => bytes.subarray(0, 196_608)],
    ['cut after its header', (bytes) => bytes.subarray(0, 8192)],
    ['garbled in the middle', (bytes) => bytes.fill(255, 65_536, 196_608)],
    ['blanked in the middle', (bytes) => bytes.fill(0, 65_536, 196_608)],
  ])('a file that was %s is an error for add, size and the pool, each time', async (_, damage) => {
    const scene = await set();
    await runProgram(scene, `await Promise.all(Array.from({ length: 3000 }, (_, n) => backlog.add('nothing', n)));`);
    const file = join(scene.store.argument, 'data.mdb');
    writeFileSync(file, damage(readFileSync(file)));
    const errors = [await failureOf(scene.backlog.add('nothing')), await failureOf(scene.backlog.size())];
    scene.startPool();
    await until(() => scene.errors.length > 0);
    for (const error of [...errors, ...scene.errors]) {
      expect(error).toBeInstanceOf(BacklogStoreError);
      expect(error.message).toMatch(/backlog at .*store cannot be opened: it is damaged/);
    }
    expect(scene.origins[0].willRetry).toBe(false);
  });
});
