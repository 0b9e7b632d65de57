import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { tasks } from './support.js';

test('map takes ten million inputs through a heap that could not hold their results', async () => {
  const script = `
    import { ThreadPoolExecutor } from '@threadwright/core';
    const pool = new ThreadPoolExecutor({ tasks: ${JSON.stringify(tasks.href)}, corePoolSize: 2 });
    function* inputs() { for (let value = 0; value < 1e7; value++) yield value; }
    let sum = 0;
    for await (const value of pool.map('echo', inputs())) sum += value;
    console.log(String(sum));`;
  const flags = ['--max-old-space-size=32', '--input-type=module', '-e', script];
  const { stdout } = await promisify(execFile)(process.execPath, flags, { cwd: import.meta.dirname });
  expect(Number(stdout)).toBe((1e7 * (1e7 - 1)) / 2);
}, 300_000);
