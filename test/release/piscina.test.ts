// piscina's own tests, from its npm package, run against an installed @threadwright/piscina.
import { cpSync, readdirSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { emptyProject } from '../support/project.js';

const VERSION = '5.4.0';

const UNBEGUN =
  'It aborts a task while its thread is still starting, and expects that thread to end. Here the task is only taken back.';

/** By file and title. These may fail, and every other test must pass. */
const EXCLUDED = {
  'move-test.test.ts: Marking an object as movable works as expected':
    "It calls only piscina's private functions markMovable and isTransferable.",
  'fixed-queue.test.ts: items pushed after removing the head CircularBuffer can be shifted':
    "It reads the queue's private fields head and tail.",
  'pool.test.ts: workerCreate/workerDestroy should be emitted while managing worker lifecycle': UNBEGUN,
  'workers.test.ts: workers are marked as destroyed if destroyed': UNBEGUN,
  'test-uncaught-exception-from-handler.test.ts: exiting process in immediate after task errors next task and resets worker':
    "It needs an idle thread's timers to stand still until the next task. Here they run, so it passes only if that comes in 5 ms.",
};

/** The tests import piscina by relative paths, some of which lead to its private modules. */
const STAND_INS = {
  'suite/package.json': JSON.stringify({ version: VERSION, main: 'dist/index.js' }),
  'suite/dist/index.js': `module.exports = require('piscina');`,
  'suite/dist/symbols.js': `exports.kQueueOptions = require('piscina').queueOptionsSymbol;`,
  'suite/dist/common.js': `exports.getAvailableParallelism = require('node:os').availableParallelism;
    exports.isMovable = (value) => Symbol.for('threadwright.piscina.moved') in value;`,
};

const REPORTER = `import { basename } from 'node:path';
export default async function* (events) {
  for await (const { type, data } of events) {
    if (!['test:pass', 'test:fail'].includes(type) || data.skip) continue;
    const { error } = data.details;
    const failure = error && String(error.cause?.stack ?? error.message);
    yield JSON.stringify({ title: basename(data.file) + ': ' + data.name, failure }) + '\\n';
  }
}`;

/** A project in which `piscina` is a dependency's dependency, and an override puts ours in its place. */
async function overridden() {
  const { core, queues, piscina } = inject('tarballs');
  const app = emptyProject({
    'package.json': JSON.stringify({
      dependencies: {
        '@threadwright/core': core,
        '@threadwright/queues': queues,
        '@napi-rs/nice': '1',
        'concat-stream': '2',
        original: `npm:piscina@${VERSION}`,
        tool: 'file:tool',
        tsx: '4',
      },
      overrides: { piscina },
    }),
    'tool/package.json': JSON.stringify({ name: 'tool', version: '1.0.0', dependencies: { piscina: '^5' } }),
  });
  await app.run(['install', '--no-audit', '--no-fund', '--prefer-offline', '--install-links'], { command: 'npm' });
  const { stdout } = await app.run(['-p', `require('piscina/package.json').name`]);
  expect(stdout).toBe('@threadwright/piscina\n');
  return app;
}

test("piscina's own tests pass", async () => {
  const app = await overridden();
  app.write({ ...STAND_INS, 'reporter.mjs': REPORTER });
  cpSync(app.path('node_modules/original/test'), app.path('suite/test'), { recursive: true });
  const files = readdirSync(app.path('suite/test')).filter((name) => name.endsWith('.test.ts'));
  const flags = [
    '--import=tsx',
    '--test',
    '--test-concurrency=1',
    '--test-timeout=60000',
    '--test-reporter=./reporter.mjs',
  ];
  const { stdout } = await app.start([...flags, ...files.map((name) => `suite/test/${name}`)]).ended;

  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const titles = results.map(({ title }) => title);
  expect(results.filter(({ title, failure }) => failure !== undefined && !(title in EXCLUDED))).toEqual([]);
  expect(titles).toEqual(expect.arrayContaining(Object.keys(EXCLUDED)));
  // A few are for one system or one version of Node. Any fewer, and some file has not run.
  expect(results.length).toBeGreaterThanOrEqual(160);
  expect(Object.keys(EXCLUDED).length).toBeLessThan(results.length / 10);
});
