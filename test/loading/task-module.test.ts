import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sharedPool, ThreadPoolExecutor, taskModule } from '../../packages/core/dist/index.js';
import { emptyProject } from '../support/project.js';

describe('taskModule', () => {
  test.each([
    ['main.js', 'tasks.ts', ['tasks.js', 'tasks.ts'], 'tasks.js'],
    ['main.js', 'tasks.ts', ['tasks.ts'], 'tasks.ts'],
    ['main.js', 'tasks.mts', ['tasks.mjs'], 'tasks.mjs'],
    ['main.js', 'tasks.tsx', ['tasks.js'], 'tasks.js'],
    ['main.ts', 'tasks.js', ['tasks.js', 'tasks.ts'], 'tasks.ts'],
    ['main.ts', 'tasks.js', ['tasks.js'], 'tasks.js'],
    ['main.ts', 'tasks.js', ['tasks.tsx'], 'tasks.tsx'],
    ['main.cts', 'tasks.cjs', ['tasks.cts'], 'tasks.cts'],
    ['main.js', 'gone.ts', [], 'gone.ts'],
    ['a/main.js', '../100% #1?.js', ['100% #1?.js'], '100% #1?.js'],
  ])('from %s, %s among %j is %s', (caller, path, files, expected) => {
    const app = emptyProject(Object.fromEntries(files.map((file) => [file, ''])));
    const url = pathToFileURL(app.path(caller));
    for (const from of [url, url.href, app.path(caller)])
      expect(taskModule(path, from).href).toBe(pathToFileURL(app.path(expected)).href);
  });

  test('names a wrong argument', () => {
    expect(() => taskModule('./tasks.js')).toThrow(/second argument must be import\.meta\.url, or __filename/);
    expect(() => taskModule('./tasks.js', 'main.js')).toThrow(/second argument .* but is "main\.js"/);
    expect(() => taskModule(undefined, import.meta.url)).toThrow(/first argument must be a path/);
  });
});

const embedded = (source) => new URL(`data:text/javascript,${encodeURIComponent(source)}`);

test('the error of an embedded task module does not hold its text', async () => {
  const pool = new ThreadPoolExecutor({ tasks: embedded(`throw new Error('broken'); // ${'padding'.repeat(1000)}`) });
  onTestFinished(() => pool.close());
  const { message, cause } = await pool.submit('any').catch((error) => error);
  expect(message).toContain('broken');
  expect(cause.stack).not.toContain('padding');
});

describe('sharedPool', () => {
  function shared(answer, options = {}) {
    const pool = sharedPool({ name: 'shared', tasks: embedded(`export default () => ${answer}`), ...options });
    onTestFinished(() => pool.close());
    return pool;
  }

  test('gives one pool for a name while it runs', async () => {
    const pool = shared(1, { corePoolSize: 1, keepAliveMs: 5, plugins: [] });
    expect(shared(1, { keepAliveMs: 5, corePoolSize: 1, plugins: [], queue: undefined })).toBe(pool);
    expect(shared(1, { name: 'other' })).not.toBe(pool);
    expect(pool.state).toBe('running');
    await pool.close();
    expect(await shared(1, { corePoolSize: 1, keepAliveMs: 5 }).submit('default')).toBe(1);
  });

  test.each([
    ['its tasks', 2, {}],
    ['an option', 1, { corePoolSize: 1 }],
  ])('replaces the pool after a change to %s, and the old one finishes its work', async (_title, answer, options) => {
    const old = shared(1);
    const accepted = old.submit('default');
    const next = shared(answer, options);
    expect([old.state, await accepted, await next.submit('default')]).toEqual(['shutdown', 1, answer]);
  });

  test('wrong options leave the pool as it is', () => {
    const pool = shared(1);
    expect(() => shared(1, { corePoolSize: -1 })).toThrow(/corePoolSize/);
    expect(() => shared(1, { name: undefined })).toThrow(/name must be a string/);
    expect(shared(1)).toBe(pool);
  });
});
