import { describe, expect, it } from 'vitest';
import { cleanExit, run } from '../support/program.js';

/** Runs `body` in a function that then returns, and collects garbage until `done` holds or it is clear that it won't. */
function collectAfter(body, done) {
  const source = `
    const threads = new Set();
    process.on('worker', (worker) => threads.add(worker.on('exit', () => threads.delete(worker))));
    let kept;
    async function forgetful() { ${body} }
    await forgetful();
    for (let round = 0; round < 500 && !(${done}); round++) {
      await new Promise((resolve) => setTimeout(resolve, 5));
      gc();
    }
    console.log(threads.size, 'threads,', core.livePools().length, 'pools');`;
  return run(source, ['--expose-gc']);
}

describe('the threads of a forgotten pool are released, and it is reported once', () => {
  it.each([
    ['after a task', `await start({ corePoolSize: 2 }).invokeAll('echo', [1, 2]);`],
    ['after a flood', `await start().invokeAll('echo', Array(20_000).fill(1));`],
    ['after a slow task', `await start().submit('busy', { ms: 20 });`],
    ['after a crash', `await start().invokeAll([{ name: 'exit' }, { name: 'echo' }]);`],
    ['after a broadcast', `await start().broadcast('echo');`],
    ['with a keep-alive timer', `await start({ allowCoreThreadTimeOut: true }).submit('echo');`],
    [
      'with a signal that lives on',
      `kept = new AbortController(); await start().submit('echo', 1, { signal: kept.signal, timeoutMs: 1e9 });`,
    ],
    ['with a future that lives on', `kept = start().submit('echo'); await kept;`],
    ['with an error that lives on', `kept = await start().submit('fail').catch((error) => error);`],
    [
      'with a cancelled future that lives on',
      `const pool = start(); await pool.submit('echo'); kept = pool.submit('echo'); kept.cancel();`,
    ],
    [
      'with a timeout that lives on',
      `kept = await start().submit('busy', { ms: 20 }, { timeoutMs: 1 }).catch((error) => error);`,
    ],
    ['with a crash that lives on', `kept = await start().invokeAll([{ name: 'exit' }, { name: 'echo' }]);`],
    [
      'with plugins and handlers that close over it',
      `const touch = () => void pool.name;
      const pool = start({
        onUncaughtError: touch,
        rejectionPolicy: { rejected: touch },
        plugins: [{ ...threadPlugin({}), afterExecute: touch, onThreadExit: touch, onAttach: () => touch }],
      });
      await pool.submit('echo', 1, { tag: pool });`,
    ],
    [
      'that is in the async context of its first task',
      `kept = new (await import('node:async_hooks')).AsyncLocalStorage();
      const pool = start({ allowCoreThreadTimeOut: true });
      await kept.run({ pool }, () => pool.submit('echo'));`,
    ],
  ])('%s', async (_, body) => {
    const { code, stdout, stderr } = await collectAfter(body, 'threads.size === 0');
    expect([code, stdout]).toEqual([0, '0 threads, 0 pools\n']);
    expect(stderr.match(/THREADWRIGHT_POOL_NOT_CLOSED/g)).toHaveLength(1);
    expect(stderr).toMatch(/Pool "test".*at forgetful .*program\.mjs:\d+/s);
  });

  it('after their teardown hooks have run', async () => {
    const body = `await start({ plugins: [threadPlugin({ prints: true })] }).submit('echo');`;
    const { stdout } = await collectAfter(body, 'threads.size === 0');
    expect(stdout).toBe('test-1 setUp\ntest-1 tearDown\n0 threads, 0 pools\n');
  });
});

describe('nothing is reported', () => {
  it.each([
    ['for a pool that was closed', `const pool = start(); await pool.submit('echo'); await pool.close();`],
    ['for a pool that has no thread', 'const pool = start();'],
  ])('%s', async (_, body) => {
    const watched = `${body} globalThis.watch = new FinalizationRegistry(() => { kept = 'collected'; }); watch.register(pool);`;
    const result = await collectAfter(watched, `kept === 'collected' && !console.log(kept)`);
    expect(result).toEqual(cleanExit('collected\n0 threads, 0 pools\n'));
  });
});

it('an unreachable pool finishes its work first', async () => {
  const { stdout } = await collectAfter(
    `const pool = start();
    pool.execute('busy', { ms: 200, ...latches });
    pool.execute('print', { lines: 1 });
    await opened(latches.started);`,
    'threads.size === 0',
  );
  expect(stdout).toBe('0\n0 threads, 0 pools\n');
});

it('a pool is not collected while its threads are being prestarted', async () => {
  const source = `
    const collecting = setInterval(gc, 1);
    async function main() {
      const pool = start();
      console.log(await pool.prestartAllCoreThreads());
      await pool.close();
    }
    process.once('warning', () => process.exit(1));
    main().then(() => clearInterval(collecting));`;
  expect(await run(source, ['--expose-gc'])).toEqual(cleanExit('1\n'));
});

it('a thread does not keep the result of a task whose input was moved to it', async () => {
  const source = `
    const pool = start();
    const result = await pool.submit('echo', new Uint8Array(1_000_000)).then((bytes) => new WeakRef(bytes));
    await pool.submit('echo');
    await new Promise(setImmediate);
    gc();
    console.log(result.deref() === undefined);
    await pool.close();`;
  expect(await run(source, ['--expose-gc'])).toEqual(cleanExit('true\n'));
});
