import threadwright from '@threadwright/unplugin/esbuild';
import { build, context } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { emptyProject, project } from '../../../test/support/project.js';

const IMPORT = "import { ThreadPoolExecutor, taskModule } from '@threadwright/core';";
const run = (file, task = 'answer') => `await (async () => {
  const pool = new ThreadPoolExecutor({ tasks: taskModule('./${file}', import.meta.url) });
  return pool.submit('${task}').finally(() => pool.close());
})()`;

function setUp(files, more = {}) {
  const app = project({ 'main.js': `${IMPORT} console.log(${run('tasks.js')});`, ...files });
  const out = emptyProject();
  const options = {
    absWorkingDir: app.folder,
    entryPoints: ['main.js'],
    outfile: out.path('main.js'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    logLevel: 'silent',
    ...more,
    plugins: [threadwright(), ...(more.plugins ?? [])],
  };
  return { app, out, options, output: async () => (await out.run(['main.js'])).stdout };
}

test.each([true, false])("a task module's assets and task modules are beside it, with write: %s", async (write) => {
  const { out, options, output } = setUp(
    {
      'tasks.js': `${IMPORT} export const answer = async () => ${run('inner.js')};`,
      'inner.js': `import { readFileSync } from 'node:fs'; import path from './answer.txt';
        export const answer = () => readFileSync(new URL(path, import.meta.url), 'utf8');`,
      'answer.txt': 'deep',
    },
    { write, loader: { '.txt': 'file' }, assetNames: 'assets/[name]-[hash]' },
  );
  const { outputFiles = [] } = await build(options);
  for (const { path, contents } of outputFiles) out.write({ [path.slice(out.folder.length)]: contents });
  expect(await output()).toBe('deep\n');
});

test('a task module may name itself', async () => {
  const tasks = `${IMPORT} export const leaf = () => 'leaf'; export const answer = async () => ${run('tasks.js', 'leaf')};`;
  const { options, output } = setUp({ 'tasks.js': tasks });
  await build(options);
  expect(await output()).toBe('leaf\n');
});

test("other plugins and `define` reach the task module, and a plugin's onEnd runs once", async () => {
  let ends = 0;
  const virtual = {
    name: 'virtual',
    setup(build) {
      build.onResolve({ filter: /^virtual$/ }, ({ path }) => ({ path, namespace: 'virtual' }));
      build.onLoad({ filter: /./, namespace: 'virtual' }, () => ({ contents: 'export default 21' }));
      build.onEnd(() => void ends++);
    },
  };
  const tasks = "import half from 'virtual'; export const answer = () => FACTOR * half;";
  const { options, output } = setUp({ 'tasks.js': tasks }, { plugins: [virtual], define: { FACTOR: '2' } });
  await build(options);
  expect([await output(), ends]).toEqual(['42\n', 1]);
});

test('a rebuild follows the task module through a fault', async () => {
  const { app, options, output } = setUp({ 'tasks.js': 'export const answer = () => ;' });
  const builder = await context(options);
  onTestFinished(() => builder.dispose());
  await expect(builder.rebuild()).rejects.toThrow(/tasks\.js:1:28/);
  for (const answer of [1, 2]) {
    app.write({ 'tasks.js': `export const answer = () => ${answer};` });
    await builder.rebuild();
    expect(await output()).toBe(`${answer}\n`);
  }
});

test.each([
  [{ publicPath: '/static' }, {}, /With `publicPath`/],
  [{ bundle: false }, {}, /`bundle: true`/],
  [{}, { 'tasks.js': `${IMPORT} ${run('other.js')}`, 'other.js': `${IMPORT} ${run('tasks.js')}` }, /name each other/],
])('refuses what it cannot build: %j %#', async (more, files, message) => {
  await expect(build(setUp({ 'tasks.js': '', ...files }, more).options)).rejects.toThrow(message);
});
