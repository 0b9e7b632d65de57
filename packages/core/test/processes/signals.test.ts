import { createRequire } from 'node:module';
import { describe, expect, it } from 'vitest';
import { open, opened, until } from '../support/latch.mjs';
import { cleanExit, launch } from '../support/program.js';

const SAYS_SO = `{ plugins: [{ onShutdown: () => console.log('stopping') }] }`;

/** Launches the program, and signals it once its first task runs. */
async function signalled(source, signal = 'SIGTERM') {
  const program = launch(source);
  await opened(program.latches.started);
  program.child.kill(signal);
  return program;
}

describe('shutdownOnSignals', () => {
  it.each(['SIGTERM', 'SIGINT'])('drains several pools on %s, quietly', async (signal) => {
    const { printed, latches, ended } = await signalled(
      `const pools = [start(${SAYS_SO}), start(), new core.AsyncPoolExecutor()];
      core.shutdownOnSignals(pools);
      for (const pool of pools.slice(0, 2)) {
        pool.execute('hold', latches);
        pool.execute('print', { lines: 1 });
      }
      process.on('exit', () => console.log(pools.map((pool) => pool.state).join()));`,
      signal,
    );
    await printed('stopping');
    open(latches.release);
    expect(await ended).toEqual(cleanExit('stopping\n0\n0\nterminated,terminated,terminated\n'));
  });

  it('says what it had to drop and interrupt', async () => {
    const { ended } = await signalled(`
      const pool = start({ interruptGraceMs: 10 });
      core.shutdownOnSignals(pool, { timeoutMs: 10 });
      pool.submit('spin', latches);
      for (const name of ['echo', 'print', 'echo']) pool.submit(name, {});`);
    expect((await ended).stderr).toBe(
      'Pool "test" dropped 3 unstarted: 2 x "echo", 1 x "print"\nPool "test" interrupted 1 running: 1 x "spin"\n',
    );
  });

  it('says so even if the program dies of the cancellation', async () => {
    const { ended } = await signalled(`
      const pool = start();
      core.shutdownOnSignals(pool, { timeoutMs: 10 });
      await Promise.all([pool.submit('spin', latches), pool.submit('echo')]);`);
    const { code, stderr } = await ended;
    expect(code).toBe(1);
    expect(stderr).toContain('dropped 1 unstarted: 1 x "echo"');
    expect(stderr).toContain('interrupted 1 running: 1 x "spin"');
  });

  it('names a thread that is stuck in native code, and still ends the process', async () => {
    const { ended } = await signalled(`
      const pool = start({ interruptGraceMs: 0 });
      core.shutdownOnSignals(pool, { timeoutMs: 0, forceTimeoutMs: 50, exitDelayMs: 0 });
      pool.execute('nativeCall', latches);`);
    expect(await ended).toMatchObject({
      signal: 'SIGTERM',
      stderr: expect.stringContaining('did not terminate: stuck: test-1 in task "nativeCall"'),
    });
  });

  it.each(['spin', 'nativeCall'])('lets a second signal end the process during %s', async (task) => {
    const { child, printed, ended } = await signalled(`
      const pool = start(${SAYS_SO});
      core.shutdownOnSignals(pool, { timeoutMs: Infinity });
      pool.execute('${task}', latches);
      pool.execute('echo');`);
    await printed('stopping');
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ signal: 'SIGINT', stderr: expect.stringContaining('1 running, 1 unstarted') });
  });

  it.each([0, 200])('drains when a launcher repeats the signal, and the owner is busy for %i ms', async (busyMs) => {
    const { latches, printed, ended } = await signalled(`
      const pool = start();
      core.shutdownOnSignals(pool);
      process.once('SIGTERM', () => {
        process.once('SIGTERM', () => console.log('repeated'));
        process.kill(process.pid, 'SIGTERM');
        blockFor(${busyMs});
      });
      await pool.submit('hold', latches);
      console.log('finished');`);
    await Promise.race([printed('repeated'), ended]);
    open(latches.release);
    expect(await ended).toEqual(cleanExit('repeated\nfinished\n'));
  });

  it('ends the process through signal-exit, which leaves that to any other listener', async () => {
    const { ended } = await signalled(`
      const { onExit } = await import(${JSON.stringify(createRequire(import.meta.url).resolve('signal-exit'))});
      onExit(() => console.log('cleaned up'));
      core.shutdownOnSignals(start(), { exitDelayMs: 0 });
      setInterval(() => {}, 1000);
      open(latches.started);`);
    expect(await ended).toEqual({ ...cleanExit('cleaned up\n'), code: null, signal: 'SIGTERM' });
  });

  it('lets the same signal end the process later on', async () => {
    const { child, ended } = await signalled(`
      const pool = start();
      core.shutdownOnSignals(pool, { timeoutMs: Infinity });
      pool.execute('spin', latches);`);
    await until(() => !child.kill('SIGTERM'));
    expect(await ended).toMatchObject({ signal: 'SIGTERM', stderr: expect.stringContaining('second signal') });
  });

  it('ends a process that something else keeps alive, as the signal would have', async () => {
    const { ended } = await signalled(`
      core.shutdownOnSignals(start(), { exitDelayMs: 0 });
      setInterval(() => {}, 1000);
      open(latches.started);`);
    expect(await ended).toEqual({ ...cleanExit(), code: null, signal: 'SIGTERM' });
  });

  it('waits for the pools of every call', async () => {
    const { printed, latches, ended } = await signalled(`
      const idle = start({ plugins: [{ terminated: () => void setTimeout(console.log, 50, 'idle pool done') }] });
      const busy = start();
      for (const pool of [idle, busy]) core.shutdownOnSignals(pool, { exitDelayMs: 0 });
      busy.execute('hold', latches);
      busy.execute('print', { lines: 1 });`);
    await printed('idle pool done');
    open(latches.release);
    expect((await ended).stdout).toBe('idle pool done\n0\n');
  });

  it("leaves the exit to the application's own listener", async () => {
    const { ended } = await signalled(`
      const server = setInterval(() => {}, 1000);
      const pool = start();
      process.once('SIGTERM', async () => {
        await pool.awaitTermination();
        setTimeout(clearInterval, 50, server);
      });
      core.shutdownOnSignals(pool, { exitDelayMs: 0 });
      open(latches.started);`);
    expect(await ended).toEqual(cleanExit());
  });

  it.each([
    ['is opt-in', ''],
    ['can be undone', 'core.shutdownOnSignals(pool)();'],
  ])('%s', async (_, source) => {
    const { ended } = await signalled(`const pool = start(${SAYS_SO}); ${source} pool.execute('hold', latches);`);
    expect(await ended).toEqual({ ...cleanExit(), code: null, signal: 'SIGTERM' });
  });
});
