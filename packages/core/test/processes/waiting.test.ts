import { expect, test } from 'vitest';
import { cleanExit, run } from '../support/program.js';

test('a paused pool keeps the process alive only while it has queued work', async () => {
  const program = (work) => `
    const pool = start();
    pool.pause();
    ${work};
    setTimeout(() => pool.resume(), 200).unref();
    pool.whenIdle().then(() => console.log(pool.stats().paused));`;
  expect(await run(program(`pool.execute('echo')`))).toEqual(cleanExit('false\n'));
  expect(await run(program(''))).toEqual(cleanExit('true\n'));
});

test('an iterator that is collected gives back its thread', async () => {
  const source = `
    const pool = start();
    await pool.stream('count', { ended: latches.done }).next();
    await until(() => (gc(), isOpen(latches.done)));
    await pool.whenIdle();`;
  expect(await run(source, ['--expose-gc'])).toEqual(cleanExit());
});

test('an iterator that is kept and never read again lets the pool close', async () => {
  const source = `
    const pool = start();
    globalThis.kept = pool.stream('count', { ended: latches.done });
    await kept.next();
    await pool.close();
    console.log(isOpen(latches.done));`;
  expect(await run(source)).toEqual(cleanExit('true\n'));
});

test('the failure of a dropped iterator is reported, and fails the script', async () => {
  const source = `
    const pool = start();
    await pool.map('report', [{ count: 0 }, { count: 0, fails: true }]).next();
    await pool.whenIdle();`;
  expect(await run(source)).toMatchObject({ code: 1, stderr: expect.stringContaining('in task "report"') });
});

test('the default onUncaughtError sets the exit code, unless the work will be tried again', async () => {
  const codeAfter = async (statement) => (await run(`const pool = start(); ${statement}`)).code;
  expect(await codeAfter(`pool.execute('fail', 'for good')`)).toBe(1);
  expect(await codeAfter(`pool.reportError(new Error('for now'), { willRetry: true })`)).toBe(0);
  expect(await codeAfter(`process.exitCode = 7; pool.execute('fail', 'for good')`)).toBe(7);
});

test('a submitWhenReady loop waits at 65,536 queued tasks, and lets timers fire', async () => {
  const source = `
    const pool = start();
    pool.pause();
    let ticks = 0;
    setInterval(() => {
      const { queueSize, waitingCount } = pool.stats();
      if (waitingCount === 0) return void ticks++;
      console.log(queueSize, ticks > 0);
      process.exit();
    }, 1);
    for (;;) await pool.submitWhenReady('echo');`;
  expect(await run(source)).toEqual(cleanExit('65536 true\n'));
});
