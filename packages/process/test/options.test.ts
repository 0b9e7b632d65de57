import { childProcesses } from '@threadwright/process';
import { expect, test } from 'vitest';
import { startPool } from './pools.js';

test('env, execArgv and resourceLimits reach the child', async () => {
  const resourceLimits = { maxOldGenerationSizeMb: 100, maxYoungGenerationSizeMb: 12 };
  const pool = startPool({ env: { ONLY: 'this' }, execArgv: ['--no-deprecation'], resourceLimits });
  const { env, execArgv, heapMb } = await pool.submit('settings');
  expect(env.ONLY).toBe('this');
  expect(env.PATH).toBeUndefined();
  expect(execArgv).toContain('--no-deprecation');
  expect(heapMb).toBe(112);
});

test.each([
  [null, 'options must be an object'],
  [{ stdin: true }, 'stdin (true). The options are argv, env, execArgv, workerData, resourceLimits, onOutput'],
  [{ cwd: 1 }, 'cwd must be a path or a file URL'],
  [{ argv: [1] }, 'argv must be an array of strings'],
  [{ onOutput: true }, 'onOutput must be a function'],
  [{ resourceLimits: { stackSizeMb: 4 } }, 'Unknown option stackSizeMb'],
  [
    { resourceLimits: { maxOldGenerationSizeMb: '64' } },
    'maxOldGenerationSizeMb must be a number above 0, but is "64"',
  ],
  [{ env: 'A=1' }, 'env must be an object'],
  [{ execArgv: '--expose-gc' }, 'execArgv must be an array of strings'],
])('refuses %j', (options, message) => {
  expect(() => childProcesses(options)).toThrow(
    expect.objectContaining({ code: 'ERR_THREADWRIGHT_INVALID_OPTION', message: expect.stringContaining(message) }),
  );
});
