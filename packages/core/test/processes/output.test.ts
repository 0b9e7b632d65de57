import { describe, expect, it } from 'vitest';
import { cleanExit, launch, run } from '../support/program.js';

const numbered = (length, prefix = '') => Array.from({ length }, (_, line) => `${prefix}${line}\n`).join('');

describe('nothing that a task logs is lost', () => {
  it('when the process exits by itself', async () => {
    const result = await run(`
      const pool = start();
      pool.execute('print', { lines: 20_000 });
      pool.execute('print', { lines: 20_000, stream: 'error' });`);
    expect(result).toEqual({ ...cleanExit(numbered(20_000)), stderr: numbered(20_000) });
  });

  it('when the reader is slow', async () => {
    const { child, ended } = launch(`
      await start().submit('print', { lines: 5000, prefix: 'x'.repeat(200) });`);
    child.stdout.pause();
    setTimeout(() => child.stdout.resume(), 500);
    expect(await ended).toEqual(cleanExit(numbered(5000, 'x'.repeat(200))));
  });

  it.each([
    ['the owner exits right after the result', `await start().submit('print', { lines: 100 }); process.exit();`],
    ['the task exits', `await start().submit('printAndExit', { lines: 100 }).catch(() => {});`],
    [
      'its thread is killed',
      `const future = start({ interruptGraceMs: 0 }).submit('printAndSpin', { lines: 100, ...latches });
      await opened(latches.started);
      future.cancel();`,
    ],
    [
      'the owner exits while the task runs',
      `start().execute('printAndSpin', { lines: 100, ...latches });
      blockUntil(() => isOpen(latches.started));
      process.exit();`,
    ],
    [
      'it comes from a timer of an idle thread, just before the process exits',
      `await start().submit('printLater', latches);
      open(latches.release);
      blockUntil(() => isOpen(latches.done));`,
    ],
  ])('when %s', async (_, source) => {
    expect(await run(source)).toEqual(cleanExit(numbered(100)));
  });

  it('when the owner blocks until the task has printed more than a thread may hold back', async () => {
    const result = await run(`
      const future = start({ interruptGraceMs: 0 }).submit('printAndSpin', { lines: 1500, ...latches });
      blockUntil(() => isOpen(latches.started));
      future.cancel();`);
    expect(result).toEqual(cleanExit(numbered(1500)));
  });

  it('from several threads, whose lines stay whole and in order', async () => {
    const { stdout } = await run(`
      await start({ corePoolSize: 2 }).invokeAll('print', [{ lines: 2000, prefix: 'a' }, { lines: 2000, prefix: 'b' }]);`);
    expect(stdout.replace(/^b.*\n/gm, '')).toBe(numbered(2000, 'a'));
    expect(stdout.replace(/^a.*\n/gm, '')).toBe(numbered(2000, 'b'));
  });

  it('after a pipeline has ended the stream', async () => {
    const result = await run(`
      const pool = start();
      for (const text of ['a', 'b']) {
        await pool.submit('pipeOut', text);
        await pool.submit('print', { lines: 1 });
      }`);
    expect(result).toEqual(cleanExit('a0\nb0\n'));
  });

  it('right after a task has ended the stream', async () => {
    const result = await run(
      `const pool = start(); pool.execute('endOutput', 'a'); pool.execute('print', { lines: 1 });`,
    );
    expect(result).toEqual(cleanExit('a0\n'));
  });

  it('when it is bytes, with a character split between two writes', async () => {
    expect(await run(`await start().invokeAll('printBytes', [[0xe2, 0x82], [0xac]]);`)).toEqual(cleanExit('€'));
  });
});

it("a task that waits for 'drain' fills no memory while the owner is busy, or its reader is", async () => {
  const { child, printed, ended } = launch(`
    start().execute('printPolitely', latches);
    blockUntil(() => isOpen(latches.started));
    blockFor(100);
    await until(() => process.stdout.writableLength > 2 ** 20);
    await new Promise((resolve) => setTimeout(resolve, 200));
    console.error(process.stdout.writableLength < 2 ** 24 ? 'held back' : 'let through', 'so far');`);
  child.stdout.pause();
  await printed('so far');
  child.stdout.resume();
  const { code, stdout, stderr } = await ended;
  expect([code, stdout.length, stderr]).toEqual([0, 2 ** 26, 'held back so far\n']);
});

it("a task's output comes before its result", async () => {
  const result = await run(`
    const pool = start();
    for (let round = 0; round < 200; round++) console.log(await pool.submit('print', { lines: 1 }) ?? 'result');`);
  expect(result).toEqual(cleanExit('0\nresult\n'.repeat(200)));
});

it('a task that prints for ever can be timed out, however slow the writing is', async () => {
  const result = await run(`
    const pool = start({ interruptGraceMs: 0 });
    await pool.prestartAllCoreThreads();
    // Stands in for a terminal. The deadline ends a program whose event loop never turns again.
    const deadline = Date.now() + 15_000;
    process.stdout.write = () => {
      if (Date.now() > deadline) process.kill(process.pid, 'SIGKILL');
      for (const end = performance.now() + 0.05; performance.now() < end; );
    };
    pool.execute('print', { lines: 1 });
    const runaway = pool.submit('printForEver', undefined, { timeoutMs: 100 });
    blockFor(20);
    console.error(await runaway.catch((error) => error.name));
    await pool.close();`);
  expect(result).toEqual({ ...cleanExit(), stderr: 'TimeoutError\n' });
});
