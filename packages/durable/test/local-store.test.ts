import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { BacklogStoreError } from '@threadwright/durable';
import { describe, expect, test } from 'vitest';
import { local, TASKS, until } from './support/harness.mjs';
import { killRounds } from './support/kill-rounds.mjs';
import { richValue } from './support/rich-value.mjs';
import { failureOf, setScene } from './support/scene.js';

const set = (name = 'store') => setScene((directory) => local(join(directory, name)));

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

test('kill -9 at random moments loses no acknowledged task', async () => {
  const report = await killRounds({ rounds: 6, seed: 1 });
  expect(report).toMatchObject({ lost: 0, repeatedAttemptNumbers: 0, deadLetters: 0, errors: [] });
  expect(report.acknowledged).toBeGreaterThan(0);
});

test.each([1, 2, 3])('no commit is undone when a process that opens the store is %i behind', async (commits) => {
  const scene = await set();
  for (let count = 0; count < 5; count++) await scene.backlog.add('nothing');
  // What that process does to the lock file. Closing the file in this one would release its locks.
  const rewind = `
    const lock = fs.openSync(process.argv[1], 'r+');
    const lastCommit = new BigUint64Array(1);
    fs.readSync(lock, lastCommit, 0, 8, 8);
    lastCommit[0] -= ${commits}n;
    fs.writeSync(lock, lastCommit, 0, 8, 8);`;
  await promisify(execFile)(process.execPath, ['-e', rewind, join(scene.store.argument, 'lock.mdb')]);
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

test.each(['store', 'a-long-name'.repeat(12)])('a suspended process keeps its task, in %s', async (name) => {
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

  test('names a signal that keeps coming', async () => {
    const { printed } = await reopenWith({ '.pnp.cjs': "process.kill(process.pid, 'SIGKILL')" });
    expect(printed).toContain('was ended by SIGKILL');
  });
});

describe('damage', () => {
  test.each([
    ['emptied', () => Buffer.alloc(0)],
    ['replaced', (bytes) => randomBytes(bytes.length)],
    ['cut in half', (bytes) => bytes.subarray(0, bytes.length / 2)],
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
  });
});
