import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { cleanExit, run } from '../support/program.js';

const path = (relative) => JSON.stringify(fileURLToPath(new URL(relative, import.meta.url)));

it.each(['index.js', 'index.cjs'])(
  "a test's fake timers neither stop a pool from %s nor move its clock",
  async (entry) => {
    const result = await run(`
    const { ThreadPoolExecutor, AsyncPoolExecutor } = await import(${path(`../../dist/${entry}`)});
    const { default: timers } = await import('node:timers');
    const real = { nextTick: process.nextTick, hrtime: process.hrtime };
    // Node needs this one for itself, so only the pool's calls are held back.
    process.nextTick = (...args) => /dist.index/.test(new Error().stack.split('\\n')[2]) || real.nextTick(...args);
    process.hrtime = Object.assign(() => [0, 0], { bigint: () => 0n });
    globalThis.queueMicrotask = () => {};
    for (const name of ['setTimeout', 'setImmediate']) globalThis[name] = timers[name] = () => {};

    const pool = new ThreadPoolExecutor({ tasks: ${path('../support/tasks.mjs')}, corePoolSize: 1, interruptGraceMs: 0 });
    const closures = new AsyncPoolExecutor();
    const outcomes = [
      await pool.submit('echo', 1, { queueTimeoutMs: 50_000 }),
      await pool.submit('spin', {}, { timeoutMs: 5 }).catch((error) => error.name),
      await closures.submit(() => 2),
    ];
    await Promise.all([pool.close(), closures.close()]);
    console.log(outcomes.join());`);
    expect(result).toEqual(cleanExit('1,TimeoutError,2\n'));
  },
);
