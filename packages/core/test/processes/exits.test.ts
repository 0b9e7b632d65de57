import { describe, expect, it } from 'vitest';
import { cleanExit, run } from '../support/program.js';

describe('an idle pool lets the process exit', () => {
  it.each([
    ['that was never used', 'start();'],
    ['after a task', `await start().submit('echo');`],
    ['after prestarting', 'await start({ corePoolSize: 2 }).prestartAllCoreThreads();'],
    ['after a broadcast', `await start().broadcast('echo');`],
    ['after a flood', `await start({ corePoolSize: 2 }).invokeAll('echo', Array(20_000).fill(1));`],
    ['after a crash', `await start().submit('exit', 1).catch(() => {});`],
    ['after a failed start', `await start({ tasks: latches.done }).submit('echo').catch(() => {});`],
    ['after a task was cancelled while its thread started', `start().submit('echo').cancel();`],
    ['after a kill', `await start({ interruptGraceMs: 1 }).submit('spin', {}, { timeoutMs: 1 }).catch(() => {});`],
    ['after a task with long timeouts', `await start().submit('echo', 1, { timeoutMs: 1e9, queueTimeoutMs: 1e9 });`],
    ['after a stream was left', `for await (const _ of start().stream('count', {})) break;`],
    ['whose threads may time out', `await start({ allowCoreThreadTimeOut: true, keepAliveMs: 1e9 }).submit('echo');`],
    [
      'whose threads are recycled',
      `await start({ threadFactory: core.workerThreads({ recycle: { afterTasks: 1 } }) }).submit('echo');`,
    ],
    [
      'whose thread has a timer and a server',
      `await start().invokeAll([{ name: 'startTicking' }, { name: 'serveEcho' }]);`,
    ],
    ['that listens for signals', `const pool = start(); core.shutdownOnSignals(pool); await pool.submit('echo');`],
    ['whose termination somebody awaits', `const pool = start(); pool.awaitTermination(); await pool.submit('echo');`],
    [
      'after a shutdown with long timeouts',
      `const pool = start(); pool.execute('echo'); await pool.shutdownGracefully({ timeoutMs: 1e9 });`,
    ],
  ])('%s', async (_, source) => {
    expect(await run(source)).toEqual(cleanExit());
  });
});

describe('accepted work keeps the process alive', () => {
  const print = `'print', { lines: 1 }`;

  it.each([
    ['a task with no future', `start().execute(${print});`],
    ['a task behind a slow one', `const pool = start(); pool.execute('busy', { ms: 150 }); pool.execute(${print});`],
    [
      'a task on a thread that had gone idle',
      `const pool = start(); await pool.submit('echo'); setTimeout(() => pool.execute(${print}), 20);`,
    ],
    ['a task behind a crash', `const pool = start(); pool.submit('exit').catch(() => {}); pool.execute(${print});`],
    ['a task that is left to shutdown()', `const pool = start(); pool.execute(${print}); pool.shutdown();`],
    ['a broadcast', `start().broadcast(${print});`],
    ['a task whose pool is unreachable', `start().execute(${print}); await null; gc();`],
  ])('%s', async (_, source) => {
    expect(await run(source, ['--expose-gc'])).toEqual(cleanExit('0\n'));
  });

  it('teardown and terminated hooks, after a shutdown that nobody awaits', async () => {
    const result = await run(`
      const pool = start({ plugins: [threadPlugin({ prints: true }), { terminated: () => console.log('terminated') }] });
      await pool.submit('echo');
      pool.shutdown();`);
    expect(result).toEqual(cleanExit('test-1 setUp\ntest-1 tearDown\nterminated\n'));
  });
});

describe('daemon threads', () => {
  const daemon = 'const pool = start({ threadFactory: core.workerThreads({ daemon: true }) });';

  it('let the process exit while tasks run and wait', async () => {
    const result = await run(`${daemon}
      pool.execute('spin', latches, { timeoutMs: 1e9 });
      pool.execute('echo', 1, { queueTimeoutMs: 1e9 });
      await opened(latches.started);
      pool.shutdown();`);
    expect(result).toEqual(cleanExit());
  });

  it('are waited for by close()', async () => {
    const result = await run(
      `${daemon} pool.execute('print', { lines: 1 }); await pool.close(); console.log('closed');`,
    );
    expect(result).toEqual(cleanExit('0\nclosed\n'));
  });
});

describe('the owner', () => {
  it('can exit while a task spins', async () => {
    const result = await run(`start().execute('spin', latches); await opened(latches.started); process.exit(5);`);
    expect(result).toEqual({ ...cleanExit(), code: 5 });
  });

  it('keeps its exit code when a thread calls process.exit', async () => {
    const result = await run(`console.log(await start().submit('exit', 9).catch((error) => error.exitCode));`);
    expect(result).toEqual(cleanExit('9\n'));
  });
});

it('the process exits after closures that waited for a turn of the event loop are dropped', async () => {
  const result = await run(`
    const pool = new core.AsyncPoolExecutor({ corePoolSize: 1 });
    let count = 0;
    for (let index = 0; index < 1000; index++) pool.execute(() => blockFor(0.05) ?? count++);
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
    console.log(pool.shutdownNow().length + count);`);
  expect(result).toEqual(cleanExit('1000\n'));
});
