import { describe, expect, test } from 'vitest';
import { project } from '../../../test/support/project.js';
import { TASKS } from './pools.js';

// A program's `ended` waits for every process that holds its stdout, so it also shows that no orphan is left.

function owner(body, { factory = '{}', options = '' } = {}) {
  return project({
    'main.js': `import { shutdownOnSignals, ThreadPoolExecutor } from '@threadwright/core';
      import { childProcesses } from '@threadwright/process';
      const threadFactory = childProcesses(${factory});
      const pool = new ThreadPoolExecutor({ tasks: ${JSON.stringify(TASKS)}, corePoolSize: 1, threadFactory, ${options} });
      ${body}`,
  });
}

describe('no child outlives its owner', () => {
  test.each([
    ['idle', "console.log('busy', await pool.submit('pid')); setInterval(() => {}, 1000);"],
    ['in a loop', "pool.execute('spinForever');"],
    ['in a native call', "pool.execute('waitInNativeCall');"],
    ['with a child of its own', "pool.execute('spawnAndSpin');"],
    ['still starting', "pool.execute('spinForever'); console.log('busy 0');"],
  ])('killed while the child is %s', async (_title, body) => {
    const program = owner(body).start(['main.js']);
    await program.printed(/busy \d+/);
    program.child.kill('SIGKILL');
    expect(await program.ended).toMatchObject({ signal: 'SIGKILL', stderr: '' });
  });

  test('ended by a Ctrl-C that nothing handles', async () => {
    const program = owner("pool.execute('spinForever');").start(['main.js']);
    await program.printed(/busy/);
    process.kill(-program.child.pid, 'SIGINT');
    expect(await program.ended).toMatchObject({ signal: 'SIGINT', stderr: '' });
  });

  test('left with an idle pool, which lets it exit', async () => {
    expect(await owner("console.log(await pool.submit('echo', 7));").run(['main.js'])).toEqual({
      stdout: '7\n',
      stderr: '',
    });
  });

  test('left with a busy daemon', async () => {
    const app = owner("await pool.prestartAllCoreThreads(); pool.execute('spinForever');", {
      factory: '{ daemon: true }',
    });
    expect((await app.run(['main.js'])).stderr).toBe('');
  });
});

test('a timeout ends a native call, and what it spawned', async () => {
  const body = `await pool.submit('waitInNativeCall', 0, { timeoutMs: 100 }).catch(({ name }) => console.log(name));
    await pool.close(); console.log(pool.state);`;
  const { stdout } = await owner(body, { options: 'interruptGraceMs: 0' }).run(['main.js']);
  expect(stdout).toMatch(/TimeoutError.*terminated/s);
});

describe('a signal drains the pool', () => {
  const body = `shutdownOnSignals(pool);
    pool.use({ onShutdown: () => console.log('draining') });
    const all = Promise.all([pool.submit('hold', 'release'), pool.submit('pid')]);
    console.log('submitted');
    console.log('finished in', new Set(await all).size);`;

  test.each([
    ['Ctrl-C', /busy/, (owner) => process.kill(-owner, 'SIGINT')],
    ['Ctrl-C while the child starts', /submitted/, (owner) => process.kill(-owner, 'SIGINT')],
    [
      'SIGTERM to every process',
      /busy (\d+)/,
      (owner, child) => process.kill(child, 'SIGTERM') && process.kill(owner, 'SIGTERM'),
    ],
  ])('%s', async (_title, moment, signal) => {
    const app = owner(body);
    const program = app.start(['main.js']);
    const [, child] = await program.printed(moment);
    signal(program.child.pid, Number(child));
    await program.printed(/draining/);
    app.write({ release: '' });
    expect(await program.ended).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('finished in 1'),
      stderr: '',
    });
  });
});

test.each([
  ['the owner exits by itself', "pool.execute('print', { lines: 20_000 });"],
  ['the owner calls process.exit', "await pool.submit('print', { lines: 20_000 }); process.exit();"],
  ['the child segfaults', "await pool.submit('print', { lines: 20_000, signal: 'SIGSEGV' }).catch(() => {});"],
])('no output is lost when %s', async (_title, body) => {
  const { stdout, stderr } = await owner(body).run(['main.js']);
  expect(stdout.split('\n').map((line) => Number.parseInt(line, 10))).toEqual([...Array(20_000).keys(), Number.NaN]);
  expect(stderr).toBe('last words\n');
});

test('a task module that starts its own pool is stopped, with advice', async () => {
  const app = project({
    'main.js': `import { ThreadPoolExecutor } from '@threadwright/core';
      import { childProcesses } from '@threadwright/process';
      export const one = () => 1;
      const pool = new ThreadPoolExecutor({ tasks: import.meta.url, corePoolSize: 1, threadFactory: childProcesses() });
      await pool.submit('one');`,
  });
  expect(await app.start(['main.js']).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('a file of their own'),
  });
});

test('a system with no descriptors to spare fails the start, and the pool recovers', async () => {
  const app = owner(`const { openSync, closeSync } = await import('node:fs');
    console.log('start');
    const taken = [];
    try { for (;;) taken.push(openSync('main.js')); } catch {}
    await pool.submit('echo', 1).catch((error) => console.log(error.name, error.cause.code));
    taken.forEach((fd) => closeSync(fd));
    while (!(await pool.submit('echo', true).catch(() => false))) await new Promise((resolve) => setTimeout(resolve, 10));
    console.log('recovered');`);
  const { stdout } = await app.run(['-c', 'ulimit -n 200 && exec "$0" main.js', process.execPath], { command: 'sh' });
  expect(stdout).toBe('start\nThreadStartError EMFILE\nrecovered\n');
});

test("a child's output is unharmed by a pipeline, and its tasks by a reader that has gone", async () => {
  const program = owner(`process.stdout.on('error', () => {});
    await pool.invokeAll('pipeOut', ['piped', ' twice']);
    await pool.submit('say', 'printed');
    await new Promise((resolve) => process.stdin.on('end', resolve).resume());
    for (let round = 0; round < 3; round++) await pool.submit('say', 'unread');
    console.error(pool.threads().map(({ id }) => id).join());`).start(['main.js']);
  await program.printed(/piped twiceprinted/);
  program.child.stdout.destroy();
  program.child.stdin.end();
  expect(await program.ended).toMatchObject({ code: 0, stderr: '1\n' });
});
