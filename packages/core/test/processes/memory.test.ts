import { expect, it } from 'vitest';
import { cleanExit, run } from '../support/program.js';

const tasks = `new URL(${JSON.stringify(new URL('../executors/tasks.mjs', import.meta.url))})`;

it('a submitWhenReady loop runs ten million tasks in a small heap, with timers firing', async () => {
  const source = `
    const pool = start({ corePoolSize: 2 });
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    for (let value = 0; value < 1e7; value++) await pool.submitWhenReady('echo', value);
    clearInterval(timer);
    await pool.close();
    console.log(pool.stats().completedTaskCount, ticks > 100);`;
  expect(await run(source, ['--max-old-space-size=256'])).toEqual(cleanExit('10000000 true\n'));
}, 300_000);

it('closed pools leave no memory behind', async () => {
  const source = `
    const peaks = [];
    for (let round = 1; round <= 40; round++) {
      const pool = start({ corePoolSize: 2 });
      await pool.invokeAll('echo', Array(1000).fill('x'.repeat(4000)));
      await pool.close();
      peaks.push(process.resourceUsage().maxRSS);
    }
    console.log(peaks[39] < 1.3 * peaks[9] || peaks.join());`;
  // Left to itself, V8 grows the young generation at times of its own choosing, to 128 MiB on Node 24.
  const fixedYoungGeneration = ['--min-semi-space-size=16', '--max-semi-space-size=16'];
  expect(await run(source, fixedYoungGeneration)).toEqual(cleanExit('true\n'));
});

it.each([
  ['submit', "pool.submit('echo', input)"],
  ['submitWhenReady', "(await pool.submitWhenReady('echo', input)).future"],
  ['invokeAll', "pool.invokeAll('echo', [input])"],
  ['map', "(async () => { for await (const _ of pool.map('echo', [input])); })()"],
])('the results of %s die young', async (_, call) => {
  const source = `
    const { GCProfiler } = await import('node:v8');
    const pool = start();
    const input = Array(100).fill('x'.repeat(1000));
    const profiler = new GCProfiler();
    profiler.start();
    for (let count = 0; count < 1000; count++) await ${call};
    const oldBytes = ({ heapSpaceStatistics }) => heapSpaceStatistics.find(({ spaceName }) => spaceName === 'old_space').spaceUsedSize;
    const scavenges = profiler.stop().statistics.filter(({ gcType }) => gcType === 'Scavenge');
    const promoted = scavenges.reduce((sum, { beforeGC, afterGC }) => sum + oldBytes(afterGC) - oldBytes(beforeGC), 0);
    await pool.close();
    console.log(scavenges.length > 0, promoted < 10e6 || promoted);`;
  expect(await run(source)).toEqual(cleanExit('true true\n'));
});

it('map lets go of an input once its task has ended, though the result is unread', async () => {
  const source = `
    const pool = start();
    const references = [];
    function* inputs() {
      for (let index = 0; index < 20; index++) {
        const input = new Uint8Array(1000);
        references.push(new WeakRef(input));
        yield input;
      }
    }
    const results = pool.map('threadName', inputs());
    await results.next();
    await until(() => pool.stats().completedTaskCount === 20);
    await new Promise(setImmediate);
    gc();
    console.log(references.filter((reference) => reference.deref() !== undefined).length);
    await results.return();
    await pool.close();`;
  expect(await run(source, ['--expose-gc'])).toEqual(cleanExit('0\n'));
});

it('a dropped stream gives back its thread', async () => {
  const source = `
    const pool = start({ tasks: ${tasks} });
    const progress = new Int32Array(new SharedArrayBuffer(8));
    await (() => pool.stream('count', { limit: Infinity, progress }).next())();
    await until(() => (gc(), Atomics.load(progress, 1) === 1));
    await pool.close();
    console.log(pool.state);`;
  expect(await run(source, ['--expose-gc'])).toEqual(cleanExit('terminated\n'));
});

it.each([
  ['map', `pool.map('failOn', [1, -2, 3])`, 'bad -2'],
  ['stream', `pool.stream('count', { limit: 5, failAt: 1 })`, 'failed at 1'],
])('a failure that a dropped %s never delivered is reported', async (_, iterator, message) => {
  const source = `
    const reported = [];
    const pool = start({ tasks: ${tasks}, onUncaughtError: (error) => reported.push(error.message) });
    await (() => ${iterator}.next())();
    await until(() => pool.stats().failedTaskCount === 1);
    await until(() => (gc(), reported.length > 0));
    await pool.close();
    console.log(reported.join());`;
  expect(await run(source, ['--expose-gc'])).toEqual(cleanExit(`${message}\n`));
});
