import { expect, test } from 'vitest';
import { opened } from '../../core/test/support/latch.mjs';
import { scratch } from '../../core/test/support/scratch.js';
import { startPool } from './pools.js';

test.each(['SIGSEGV', 'SIGBUS', 'SIGABRT', 'SIGKILL'])('%s fails only the running task', async (signal) => {
  const pool = startPool();
  const calls = [pool.submit('pid'), pool.submit('signalSelf', signal), pool.submit('pid')];
  const [before, crash, after] = await Promise.allSettled(calls);
  expect(crash.reason).toMatchObject({ name: 'ThreadCrashError', signal, message: expect.stringContaining(signal) });
  expect(new Set([process.pid, before.value, after.value, undefined]).size).toBe(4);
});

test('a fatal allocation fails only its task, and the error speaks of memory', async () => {
  const pool = startPool({ resourceLimits: { maxOldGenerationSizeMb: 32 } });
  const [crash, next] = await Promise.allSettled([pool.submit('allocateFatally'), pool.submit('echo', 1)]);
  expect(crash.reason).toMatchObject({ name: 'ThreadCrashError', message: expect.stringContaining('out of memory') });
  expect(next.value).toBe(1);
});

test('values that were yielded before a crash all arrive', async () => {
  const received = [];
  const consume = async () => {
    for await (const value of startPool().stream('yieldAndCrash', 500)) received.push(value);
  };
  await expect(consume()).rejects.toMatchObject({ signal: 'SIGKILL' });
  expect(received).toEqual([...Array(500).keys()]);
});

test('throwIfInterrupted ends a synchronous loop, and the process is kept', async () => {
  const pool = startPool({}, { interruptGraceMs: Infinity });
  const pid = await pool.submit('pid');
  const started = scratch()();
  const spinning = pool.submit('spin', started);
  await opened(started);
  spinning.cancel();
  expect(await pool.submit('pid')).toBe(pid);
  expect(pool.threads()).toMatchObject([{ pid }]);
});

test('a flag that Node refuses fails the start', async () => {
  const failure = { name: 'ThreadStartError', message: expect.stringContaining('exited with code 9') };
  await expect(startPool({ execArgv: ['--no-such-flag'] }).submit('pid')).rejects.toMatchObject(failure);
});
