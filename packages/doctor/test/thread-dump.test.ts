import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { inspect, promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { exitLocks, workerThreads } from '@threadwright/core';
import { childProcesses } from '@threadwright/process';
import { transformSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../../../test/support/project.js';
import { dumpThreadsOnSignal, threadDump } from '../src/index.js';
import { hold, holdInNativeCall, ignore, openAsyncPool, openPool, tasks, tempFolder, until } from './support.js';

const PATIENT = { timeoutMs: 50_000 };
const program = new URL('./stuck-program.mjs', import.meta.url);
const threadsOf = async (pool, options = PATIENT) => (await threadDump(pool, options)).pools[0].threads;
const namesOf = ({ stack }) => stack.map((frame) => frame.functionName);
const lineOf = (code) =>
  readFileSync(tasks, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(code)) + 1;

test('shows where a thread loops, and leaves it running', async () => {
  const pool = openPool();
  const { future, open } = await hold(pool, 'spin');
  const dump = await threadDump(pool, PATIENT);
  const [thread] = dump.pools[0].threads;
  expect(thread).toMatchObject({ name: 'render-1', state: 'running', task: { id: 1, name: 'spin' } });
  expect(thread.task.runningMs).toBeGreaterThan(0);
  expect(thread.stack.slice(0, 2)).toMatchObject([
    {
      functionName: 'innerLoop',
      file: tasks.href,
      line: expect.toBeOneOf([0, 1].map((n) => lineOf('function innerLoop') + n)),
    },
    { functionName: 'spin', file: tasks.href, line: lineOf('  innerLoop(latch);'), column: 3 },
  ]);
  expect(String(dump)).toMatch(
    /"render-1" running, in task "spin" #1 for .*\n +at innerLoop \(file:.*tasks\.mjs:\d+:\d+\)\n +at spin .*\n( +at .*\n)? +\(in the thread runtime\)$/,
  );
  expect(inspect(dump)).toBe(String(dump));
  expect(JSON.parse(JSON.stringify(dump)).pools[0].threads[0].stack).toEqual(thread.stack);
  open();
  expect(await future).toBe('released');
});

test('gives each thread of every pool its own stack, also in dumps that overlap', async () => {
  const [first, second] = [openPool({ corePoolSize: 2 }), openPool({ name: 'other' })];
  await hold(first, 'backtrack');
  await hold(second, 'block');
  await hold(first, 'spin');
  const dumps = await Promise.all([1, 2, 3].map(() => threadDump(undefined, PATIENT)));
  const threads = dumps.flatMap((dump) => dump.pools.flatMap((pool) => pool.threads));
  expect(threads.map(({ task }) => task.name).join()).toBe(Array(3).fill('backtrack,spin,block').join());
  for (const thread of threads) expect(namesOf(thread)).toContain(thread.task.name);
});

test('a thread that is killed under dumps dies', async () => {
  const pool = openPool();
  for (let round = 0; round < 5; round++) {
    const { future } = await hold(pool, 'spin');
    const [{ id }] = pool.threads();
    future.cancel();
    while (pool.threads().some((thread) => thread.id === id)) await threadDump(pool, { timeoutMs: 100 });
  }
  await pool.close();
  expect(pool.stats().completedTaskCount).toBe(5);
});

test('tells a task that awaits from an idle thread', async () => {
  const pool = openPool({ corePoolSize: 2 });
  await pool.prestartAllCoreThreads();
  pool.submit('awaitInterrupt');
  const dump = await until(async () => {
    const dump = await threadDump(pool, PATIENT);
    const { threads } = dump.pools[0];
    return threads.some(({ task }) => task) && threads.every(({ stack }) => stack.length === 0) && String(dump);
  });
  expect(dump).toMatch(/in task "awaitInterrupt".*\n.*the task awaits a promise/);
  expect(dump).toMatch(/" idle, 0 completed/);
});

test('reports a thread that cannot answer, which goes on once its call returns', async () => {
  const pool = openPool();
  const { future, open } = await holdInNativeCall(pool);
  expect(await threadsOf(pool, { timeoutMs: 50 })).toMatchObject([
    { task: { name: 'native' }, stack: undefined, unavailable: expect.stringContaining('no answer within 50 ms') },
  ]);
  open();
  expect(await future).toBe('returned');
  expect(await pool.submit('echo', 1)).toBe(1);
});

test('threads start, exit, crash, run out of memory, retire and are killed under dumps', async () => {
  const script = fileURLToPath(new URL('../scripts/dump-stress.mjs', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script, '300', '2']);
  const { dumps, threadExits } = JSON.parse(stdout);
  expect(dumps).toBeGreaterThanOrEqual(300);
  expect(Object.keys(threadExits)).toEqual(expect.arrayContaining(['crashed', 'killed', 'recycled']));
});

test.each([
  ['exits', (pool) => pool.submit('crash')],
  ['is killed', (pool) => pool.submit('compute', Infinity, { timeoutMs: 1 })],
])('a thread that %s waits for its exit lock, and can be read meanwhile', async (_title, end) => {
  const pool = openPool();
  await pool.prestartAllCoreThreads();
  const [{ threadId }] = pool.threads();
  const lock = exitLocks().get(threadId);
  expect(lock.tryAcquire()).toBe(true);
  end(pool).catch(ignore);
  await until(async () => {
    const thread = (await threadsOf(pool)).find((thread) => thread.threadId === threadId);
    const names = namesOf(thread);
    return names.includes('crash') || (thread.state === 'terminating' && names.includes('compute'));
  });
  lock.release();
  await until(() => !exitLocks().has(threadId));
});

test('gives no stack while a thread ends, and reads the others once that one is plainly stuck', async () => {
  const isTerminating = ({ state }) => state === 'terminating';
  const [stuck, other] = [openPool(), openPool()];
  await hold(other, 'spin');
  const { future, open } = await holdInNativeCall(stuck);
  future.cancel();
  await until(() => stuck.threads().some(isTerminating));
  expect((await threadsOf(stuck, { timeoutMs: 1 })).find(isTerminating).unavailable).toContain('safely');
  expect(namesOf((await threadsOf(other))[0])).toContain('spin');
  expect((await threadsOf(stuck)).find(isTerminating).unavailable).toMatch(/it is ending.*native call/);
  open();
});

test('gives no stack for a thread whose heap is nearly full', async () => {
  const pool = openPool({ threadFactory: workerThreads({ resourceLimits: { maxOldGenerationSizeMb: 100 } }) });
  await pool.submit('keepHeapAt', 80);
  expect((await threadsOf(pool))[0].unavailable).toContain('heap limit');
  expect(await pool.submit('echo', 1)).toBe(1);
});

test('a debugger statement does not stop a thread that is being read', async () => {
  const pool = openPool();
  const { future, open } = await hold(pool, 'spinOnDebugger');
  expect(namesOf((await threadsOf(pool))[0])).toContain('spinOnDebugger');
  open();
  await future;
});

test('follows source maps', async () => {
  const folder = tempFolder();
  const source =
    '\n\ntype Latch = Int32Array;\nexport function block(latch: Latch) { Atomics.store(latch, 0, 1); Atomics.wait(latch, 1, 0); }';
  writeFileSync(
    join(folder, 'built.mjs'),
    transformSync(source, { loader: 'ts', sourcefile: 'source.ts', sourcemap: 'inline', minifyWhitespace: true }).code,
  );
  const pool = openPool({
    tasks: join(folder, 'built.mjs'),
  });
  await hold(pool);
  const [{ stack }] = await threadsOf(pool);
  expect(stack).toContainEqual(
    expect.objectContaining({ functionName: 'block', file: expect.stringMatching(/source\.ts$/), line: 4 }),
  );
});

test('says why child processes and closures have no stack', async () => {
  const processes = openPool({ threadFactory: childProcesses() });
  await processes.submit('echo');
  expect(await threadsOf(processes)).toMatchObject([
    { pid: expect.any(Number), unavailable: expect.stringContaining('child process') },
  ]);
  const closures = openAsyncPool();
  const fetchOrders = ({ signal }) => once(signal, 'abort');
  closures.submit(fetchOrders);
  expect(await threadsOf(closures)).toMatchObject([
    { task: { name: 'fetchOrders' }, unavailable: expect.stringContaining('event loop') },
  ]);
});

test.skipIf(process.platform === 'win32')('a signal prints a dump, and the listener keeps nothing alive', async () => {
  const child = spawn(process.execPath, [fileURLToPath(program)]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const exit = once(child, 'exit');
  await once(child.stdout, 'data');
  child.kill('SIGQUIT');
  const [printed] = await once(child.stderr, 'data');
  expect(String(printed)).toMatch(/^Thread dump of process \d+.*"stuck-1" running.*at innerLoop/s);
  child.stdin.end();
  expect(await exit).toEqual([0, null]);
});

test.each([0, 2, 4, 8])('the process can exit %i turns of a timer into a dump', async (turns) => {
  const source = `import { ThreadPoolExecutor } from '@threadwright/core';
    import { threadDump } from '@threadwright/doctor';
    const pool = new ThreadPoolExecutor({ tasks: ${JSON.stringify(tasks)}, corePoolSize: 1 });
    await pool.prestartAllCoreThreads();
    pool.execute('compute', Infinity);
    threadDump(pool);
    for (let turn = 0; turn < ${turns}; turn++) await new Promise((resolve) => setTimeout(resolve));
    process.exit();`;
  expect(await project({ 'main.js': source }).run(['main.js'])).toEqual({ stdout: '', stderr: '' });
});

test('works for a pool that a worker owns', async () => {
  const owner = new Worker(program, { stdout: true });
  expect(await text(owner.stdout)).toMatch(/"stuck-1" running.*at innerLoop/s);
});

test('stops listening for the signal', () => {
  const listeners = process.listenerCount('SIGHUP');
  const stop = dumpThreadsOnSignal({ signal: 'SIGHUP', onDump: ignore });
  expect(process.listenerCount('SIGHUP')).toBe(listeners + 1);
  stop();
  expect(process.listenerCount('SIGHUP')).toBe(listeners);
});

test('refuses bad arguments', async () => {
  await expect(threadDump({ timeoutMs: 5 })).rejects.toThrow(/pool must be a Threadwright executor/);
  await expect(threadDump(undefined, { timeoutMs: Infinity })).rejects.toThrow(/timeoutMs must be/);
  await expect(threadDump(undefined, { timeout: 5 })).rejects.toThrow(/Unknown option timeout/);
  expect(() => dumpThreadsOnSignal({ signal: 'QUIT' })).toThrow(/signal must be the name of a signal/);
});
