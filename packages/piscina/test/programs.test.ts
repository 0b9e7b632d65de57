import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../../scripts/workspace.mjs';
import { project } from '../../../test/support/project.js';

const WORKER = { 'worker.cjs': 'module.exports = (value) => value;' };

test('a pool that is never closed prints nothing, and lets the program end', async () => {
  const app = project({
    ...WORKER,
    'main.cjs': `const Piscina = require('@threadwright/piscina');
      new Piscina({ filename: require.resolve('./worker.cjs') }).run(1).then(async (result) => {
        for (let round = 0; round < 20; round++) await new Promise((resolve) => setTimeout(resolve, 5)).then(gc);
        console.log(result);
      });`,
  });
  expect(await app.run(['--expose-gc', 'main.cjs'])).toEqual({ stdout: '1\n', stderr: '' });
});

test("a pool that someone else's code has made is among core's live pools", async () => {
  const app = project({
    'main.js': `import { livePools } from '@threadwright/core';
      import Piscina from '@threadwright/piscina';
      const { executor } = new Piscina();
      console.log(livePools().includes(executor));`,
  });
  expect((await app.run(['main.js'])).stdout).toBe('true\n');
});

test('a filename may be relative to the working directory, or have no extension', async () => {
  const app = project({
    ...WORKER,
    'package.json': '{}',
    'bare.js': 'exports.__esModule = true; exports.default = (value) => -value;',
    'main.cjs': `const pool = new (require('@threadwright/piscina'))();
      Promise.all([pool.run(1, { filename: './worker.cjs' }), pool.run(2, { filename: __dirname + '/bare' })]).then(console.log);`,
  });
  expect((await app.run(['main.cjs'])).stdout).toBe('[ 1, -2 ]\n');
});

test("what compiles against piscina's types compiles against ours, as an ES module and as CommonJS", async () => {
  const source = (
    name,
  ) => `import Default, { FixedQueue, move, Piscina, type PiscinaTask, queueOptionsSymbol, type TaskQueue,
      transferableSymbol, valueSymbol, workerData } from '${name}';
    class Mine extends Piscina<string, number> {
      constructor(options: ConstructorParameters<typeof Piscina>[0]) { super({ ...options, maxQueue: 'auto' }); }
    }
    const taskQueue: TaskQueue = new FixedQueue();
    const pool: Piscina<string, number> = new Mine({ taskQueue, loadBalancer: (task: PiscinaTask, all) => all[task.taskId] });
    const result: Promise<number> = pool.run('', { signal: new AbortController().signal, name: null });
    // @ts-expect-error
    pool.run(1);
    const figures: number[] = [pool.histogram.runTime.p99, pool.options.maxQueue, pool.threads[0].threadId, workerData.any];
    new Piscina().run({ [queueOptionsSymbol]: {} }).then((value) => value.anything);
    move(new Uint8Array(1));
    move({ [transferableSymbol]: [], [valueSymbol]: {} });
    export const all = [Default, result, figures];`;
  const ours = `${source('@threadwright/piscina')}
    const byDefault: Default = new Default();
    byDefault.executor.stats();
    class Own { get [Piscina.transferableSymbol]() { return []; } get [Piscina.valueSymbol]() { return {}; } }
    Default.move(new Own());`;
  const files = { 'theirs.cts': source('piscina'), 'ours.cts': ours, 'ours.mts': ours };
  const flags = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'esnext',
    '--types',
    'node',
  ];
  await project(files).run([join(root, 'node_modules/typescript/bin/tsc'), ...flags, ...Object.keys(files)]);
});
