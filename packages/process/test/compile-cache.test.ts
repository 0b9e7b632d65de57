import { readdirSync, writeFileSync } from 'node:fs';
import module from 'node:module';
import { describe, expect, it } from 'vitest';
import { cleanExit, run } from '../../core/test/support/program.js';
import { scratch } from '../../core/test/support/scratch.js';

const processPackage = JSON.stringify(new URL('../dist/index.js', import.meta.url));

/** The program prints whether its thread has a cache. */
function program(setUp, threadFactory) {
  const tasks = scratch()('tasks.mjs');
  writeFileSync(
    tasks,
    "import module from 'node:module'; export const hasCache = () => !!module.getCompileCacheDir();",
  );
  return `
    const { enableCompileCache } = await import('node:module');
    const { childProcesses } = await import(${processPackage});
    const { workerThreads } = core;
    ${setUp}
    const pool = start({ tasks: ${JSON.stringify(tasks)}, threadFactory: ${threadFactory} });
    console.log(await pool.submit('hasCache'));
    await pool.close();`;
}

describe.runIf('enableCompileCache' in module).each(['workerThreads', 'childProcesses'])('%s', (factory) => {
  it("writes to the owner's compile cache", async () => {
    const directory = scratch()('cache');
    const source = program(`enableCompileCache(${JSON.stringify(directory)});`, `${factory}()`);
    expect(await run(source)).toEqual(cleanExit('true\n'));
    expect(readdirSync(directory, { recursive: true, withFileTypes: true }).some((one) => one.isFile())).toBe(true);
  });

  it('has no compile cache if the owner has none', async () => {
    expect(await run(program('', `${factory}()`))).toEqual(cleanExit('false\n'));
  });

  it('has no compile cache if its environment says so', async () => {
    const setUp = `enableCompileCache(${JSON.stringify(scratch()('cache'))});`;
    const source = program(setUp, `${factory}({ env: { NODE_DISABLE_COMPILE_CACHE: '1' } })`);
    expect(await run(source)).toEqual(cleanExit('false\n'));
  });
});
