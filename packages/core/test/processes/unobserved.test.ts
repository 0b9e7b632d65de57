import { describe, expect, it } from 'vitest';
import { cleanExit, run } from '../support/program.js';

describe('a failure that nobody observes is an unhandled rejection', () => {
  it.each([
    ['an error', `start().submit('fail', 'boom');`, /Error: boom\n.*failing-tasks\.mjs/],
    ['a crash', `start().submit('strayException');`, /ThreadCrashError.*RangeError: stray/s],
    ['a failed start', `start({ tasks: latches.done }).submit('echo');`, /ThreadStartError/],
    ['a timeout', `start().submit('spin', {}, { timeoutMs: 1 });`, /TimeoutError/],
    [
      'a queue timeout',
      `const pool = start(); pool.execute('spin', {}); pool.submit('echo', 1, { queueTimeoutMs: 1 });`,
      /TimeoutError/,
    ],
    ['a refusal', `const pool = start(); pool.shutdown(); pool.submit('echo');`, /RejectedExecutionError/],
    [
      'a refusal of submitWhenReady',
      `const pool = start(); pool.shutdown(); pool.submitWhenReady('echo');`,
      /RejectedExecutionError/,
    ],
    ['an error after submitWhenReady', `await start().submitWhenReady('fail', 'boom');`, /Error: boom/],
    ['a bad input', `start().submit('echo', () => {});`, /cannot be copied/],
    ['a bad option', `start().submit('echo', 1, { timeout: 5 });`, /timeout/],
    ['a failed broadcast', `start().broadcast('fail', 'boom');`, /Error: boom/],
    [
      'a promise derived from a cancelled future',
      `const future = start().submit('echo'); future.then(() => {}); future.cancel();`,
      /CancellationError/,
    ],
  ])('%s', async (_, source, expected) => {
    expect(await run(source)).toMatchObject({ code: 1, stderr: expect.stringMatching(expected) });
  });
});

describe('an outcome that the user chose is not', () => {
  it.each([
    ['cancel', `start().submit('echo').cancel();`],
    ['a signal', `start().submit('echo', 1, { signal: AbortSignal.abort() });`],
    ['a signal before admission', `start().submitWhenReady('echo', 1, { signal: AbortSignal.abort() });`],
    ['shutdownNow, for a broadcast', `const pool = start(); pool.broadcast('echo'); pool.shutdownNow();`],
    [
      'a policy that discards',
      `const pool = start({ rejectionPolicy: { rejected() {} } }); pool.shutdown(); pool.submit('echo');`,
    ],
    [
      'shutdownNow',
      `const pool = start();
      pool.submit('awaitSignal', latches);
      pool.submit('echo');
      await opened(latches.started);
      pool.shutdownNow();`,
    ],
  ])('%s', async (_, source) => {
    expect(await run(source)).toEqual(cleanExit());
  });
});

describe('a failure with no future', () => {
  it('is printed with its task, thread and stack, and the process goes on but exits with 1', async () => {
    const result = await run(
      `const pool = start(); pool.execute('fail', 'boom'); pool.execute('print', { lines: 1 });`,
    );
    expect(result).toMatchObject({ code: 1, stdout: '0\n' });
    expect(result.stderr).toMatch(/task "fail" on thread test-1.*\nError: boom\n.*failing-tasks\.mjs/);
  });

  it.each(['', 'async'])('is printed along with the error of a failing %s onUncaughtError', async (modifier) => {
    const result = await run(
      `start({ ${modifier} onUncaughtError() { throw new Error('handler'); } }).execute('fail', 'boom');`,
    );
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/Error: boom.*Error: handler/s) });
  });

  it('is printed when the last task leaves a rejection behind and the process exits by itself', async () => {
    const result = await run(`
      const pool = start();
      await pool.invokeAll('echo', Array(1000).fill(1));
      await pool.submit('leaveRejection');`);
    expect(result.stderr).toContain('RangeError: left behind');
  });
});
