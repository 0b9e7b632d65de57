import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { emptyProject, project } from '../support/project.js';
import { beside, FACTORIES, outcomeOf, program, TASKS } from './programs.js';

describe.each(FACTORIES)('%s', (factory) => {
  async function outcome(files, tasks, options = {}) {
    return outcomeOf(
      await project({ ...files, 'main.mjs': program(factory, beside(tasks), options) }).run(['main.mjs']),
    );
  }

  test.each([
    ['an ES module', 'tasks.js', TASKS, 'answer'],
    ['its default export', 'tasks.js', 'export default (half) => 2 * half;', 'default'],
    ['top-level await', 'tasks.js', `await new Promise(setImmediate); ${TASKS}`, 'answer'],
    [
      'a module that sniffs for CommonJS',
      'tasks.js',
      "export const answer = () => typeof require + typeof module === 'undefinedundefined' && 42;",
      'answer',
    ],
    ['a file with a byte order mark and CRLF', 'tasks.js', `\uFEFF// note\r\n${TASKS}\r\n`, 'answer'],
    [
      'CommonJS names that import() cannot see',
      'tasks.cjs',
      "module.exports = Object.fromEntries([['answer', (half) => 2 * half]]);",
      'answer',
    ],
    ['a function as module.exports', 'tasks.cjs', 'module.exports = (half) => 2 * half;', 'default'],
    [
      'a CommonJS method that uses this',
      'tasks.cjs',
      'module.exports = { two: 2, answer(half) { return this.two * half; } };',
      'answer',
    ],
    [
      'a default export compiled to CommonJS',
      'tasks.cjs',
      'exports.__esModule = true; exports.default = (half) => 2 * half;',
      'default',
    ],
  ])('loads %s', async (_title, file, source, task) => {
    expect(await outcome({ [file]: source }, file, { task })).toBe(42);
  });

  test('works from require', async () => {
    const main = program(factory, "require.resolve('./tasks.js')", { load: 'require' });
    expect(outcomeOf(await project({ 'main.cjs': main, 'tasks.js': TASKS }).run(['main.cjs']))).toBe(42);
  });

  test.each([
    ['a path', (path) => path],
    ['a URL', (path) => pathToFileURL(path).href],
  ])('takes %s with spaces, #, %%, ? and letters beyond ASCII', async (_title, spell) => {
    const folder = "my app #1 100% 'é' 日本語?";
    const app = project({ [`${folder}/tasks.cjs`]: "exports['ans' + 'wer'] = (half) => 2 * half;" });
    app.write({ [`${folder}/main.mjs`]: program(factory, JSON.stringify(spell(app.path(folder, 'tasks.cjs')))) });
    expect(outcomeOf(await app.run(['main.mjs'], { cwd: app.path(folder) }))).toBe(42);
  });

  test('follows a symbolic link, and finds imports beside the real file', async () => {
    const app = project({
      'real/tasks.cjs': "Object.assign(exports, require('./inner.cjs'));",
      'real/inner.cjs': 'exports.answer = (half) => 2 * half;',
      'main.mjs': program(factory, beside('link.cjs')),
    });
    app.link('link.cjs', app.path('real/tasks.cjs'));
    expect(outcomeOf(await app.run(['main.mjs']))).toBe(42);
  });

  test.each([
    ['a missing file', {}, 'tasks.js', /tasks\.js'(?!.*data:).*@threadwright\/unplugin/s],
    ['a name without its extension', { 'tasks.js': TASKS }, 'tasks', /Write tasks\.js/],
    ['.js written for .ts', { 'tasks.ts': TASKS }, 'tasks.js', /Write tasks\.ts, or start Node with --import tsx/],
    ['a folder', { 'tasks/index.js': TASKS }, 'tasks', /Name the file itself/],
    ['a missing package', { 'tasks.js': "import 'not-installed';" }, 'tasks.js', /not-installed.*Install the package/s],
    [
      'a type imported as a value',
      { 'tasks.js': "import { TaskContext } from '@threadwright/core';" },
      'tasks.js',
      /TaskContext.*import type/s,
    ],
  ])('says what to do about %s', async (_title, files, tasks, message) => {
    expect(await outcome(files, tasks)).toMatchObject({
      name: 'ThreadStartError',
      message: expect.stringMatching(message),
    });
  });

  test.each([
    ['esm', false],
    ['esm', true],
    ['cjs', false],
    ['cjs', true],
  ])('runs from an esbuild bundle in %s, minified: %s', async (format, minify) => {
    const tasks = format === 'esm' ? beside('tasks.js') : "__dirname + '/tasks.js'";
    const app = project({
      'tasks.js': `import { TimeoutError } from '@threadwright/core';
        export function answer() { throw new TimeoutError('from the task'); }`,
      'main.js': program(factory, tasks),
    });
    // The bundle's folder has no node_modules above it.
    const deployed = emptyProject({
      'package.json': JSON.stringify({ type: format === 'esm' ? 'module' : 'commonjs' }),
    });
    const entryPoints = [app.path('main.js'), app.path('tasks.js')];
    buildSync({
      entryPoints,
      outdir: deployed.folder,
      bundle: true,
      platform: 'node',
      format,
      minify,
      keepNames: !minify,
    });
    expect(outcomeOf(await deployed.run(['main.js']))).toEqual({ name: 'TimeoutError', message: 'from the task' });
  });
});
