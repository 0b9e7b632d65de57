import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { emptyProject } from '../../support/project.js';
import { installed, toolProject } from './installed.js';

const SOURCES = {
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      target: 'es2022',
      module: 'esnext',
      moduleResolution: 'bundler',
      strict: true,
      skipLibCheck: true,
      types: ['node'],
      paths: { '~/*': ['./src/*'] },
    },
    include: ['src'],
  }),
  // Both the main file and the tasks use this one, which tempts a bundler to leave it in the main file.
  'src/shared.ts': `export enum Unit { Seconds = 1000 }
    export const label = (text: string): string => '[' + text + ']';`,
  'src/work/tasks.ts': `import ms from 'ms';
    import { label, Unit } from '~/shared';
    export { backlogTask } from '@threadwright/durable';
    export const describe = async (seconds: number) =>
      label(ms(seconds * Unit.Seconds)) + (await import('./lazy.js')).suffix + Reflect.get(globalThis, 'greeting');
    export const say = (text: string): void => console.log(text);`,
  'src/work/lazy.ts': "export const suffix: string = ' lazily';",
  // It has the name of the task module, in another folder.
  'src/plugin/tasks.ts': `import { label } from '../shared.js';
    export function setUp(): void { Reflect.set(globalThis, 'greeting', label('plugin')); }`,
  'src/main.ts': `import { ThreadPoolExecutor, taskModule, workerThreads } from '@threadwright/core';
    import { childProcesses } from '@threadwright/process';
    import { label } from './shared.js';
    import type * as tasks from './work/tasks.js';
    console.log(label('main'));
    void (async () => {
      for (const threadFactory of [workerThreads(), childProcesses()]) {
        const pool = new ThreadPoolExecutor<typeof tasks>({
          tasks: taskModule('./work/tasks.ts', import.meta.url),
          plugins: [{ name: 'greeter', thread: { module: taskModule('./plugin/tasks.js', import.meta.url) } }],
          threadFactory,
        });
        console.log(await pool.submit('describe', 120));
        await pool.close();
      }
    })();`,
  'src/jobs/backlog.ts': `import * as core from '@threadwright/core';
    import { Backlog, localStore } from '@threadwright/durable';
    void (async () => {
      const backlog = new Backlog(localStore('./store'));
      if (process.argv[2] === 'add') await backlog.add('say', 'stored');
      else {
        const tasks = core.taskModule('../work/tasks.ts', import.meta.url);
        const pool = new core.ThreadPoolExecutor({ tasks, plugins: [backlog] });
        await new Promise((resolve) => pool.use({ afterExecute: resolve }));
        await pool.close();
      }
      await backlog.close();
    })();`,
};

const ENTRIES = "{ main: './src/main.ts', 'jobs/backlog': './src/jobs/backlog.ts' }";
const SRC = "process.cwd() + '/src'";

/** For each bundler: its command, and its configuration for a format. `plugins` is the text of that list. */
const BUNDLERS = {
  vite: {
    command: ['vite', ['build']],
    config: (format, plugins) => `export default {
      plugins: [${plugins}],
      resolve: { alias: { '~': ${SRC} } },
      ssr: { noExternal: true, external: ['lmdb'] },
      build: {
        ssr: true,
        minify: true,
        rollupOptions: {
          input: ${ENTRIES},
          output: { format: '${format}', entryFileNames: '[name].js', chunkFileNames: 'assets/[name]-[hash].js' },
        },
      },
    };`,
  },
  rollup: {
    command: ['rollup', ['--config']],
    config: (format, plugins) => `import commonjs from '@rollup/plugin-commonjs';
    import resolve from '@rollup/plugin-node-resolve';
    import terser from '@rollup/plugin-terser';
    import typescript from '@rollup/plugin-typescript';
    export default {
      input: ${ENTRIES},
      external: ['lmdb'],
      plugins: [typescript({ outDir: 'dist' }), resolve(), commonjs(), terser(), ${plugins}],
      output: { dir: 'dist', format: '${format}' },
    };`,
  },
  webpack: {
    command: ['webpack', []],
    config: (format, plugins) => `export default {
      mode: 'production',
      target: 'node20',
      entry: ${ENTRIES},
      externals: { lmdb: 'node-commonjs lmdb' },
      module: { rules: [{ test: /\\.ts$/, loader: 'ts-loader', options: { transpileOnly: true } }] },
      resolve: { extensions: ['.ts', '.js'], extensionAlias: { '.js': ['.ts', '.js'] }, alias: { '~': ${SRC} } },
      experiments: { outputModule: ${format === 'esm'} },
      output: { filename: '[name].js', module: ${format === 'esm'} },
      cache: { type: 'filesystem', cacheDirectory: process.cwd() + '/.cache' },
      plugins: [${plugins}],
    };`,
  },
  esbuild: {
    command: ['tsx', ['esbuild.config.mjs']],
    config: (format, plugins) => `import { build } from 'esbuild';
    await build({
      entryPoints: ${ENTRIES},
      outdir: 'dist',
      bundle: true,
      minify: true,
      platform: 'node',
      format: '${format}',
      external: ['lmdb'],
      plugins: [${plugins}],
    });`,
  },
};

function application(name, { format = 'esm', plugins = 'threadwright()', files = {} } = {}) {
  const { command, config } = BUNDLERS[name];
  const app = toolProject({
    ...SOURCES,
    ...files,
    [`${name}.config.mjs`]: `import threadwright from '@threadwright/unplugin/${name}';\n${config(format, plugins)}`,
  });

  /** Moves the output to where there are no sources, and no package but the native one. */
  function deploy() {
    const type = format === 'esm' ? 'module' : 'commonjs';
    const server = emptyProject({ 'package.json': JSON.stringify({ type }) });
    cpSync(app.path('dist'), server.path('my app #1'), { recursive: true });
    server.link('node_modules/lmdb', installed('lmdb'));
    rmSync(app.path('src'), { recursive: true });
    return server;
  }

  return { ...app, deploy, build: () => app.runTool(...command), tryToBuild: () => app.startTool(...command).ended };
}

const MAIN_OUTPUT = '[main]\n[2m] lazily[plugin]\n[2m] lazily[plugin]\n';

describe.each(Object.keys(BUNDLERS))('%s', (name) => {
  test.each(['esm', 'cjs'])('a minified %s build runs tasks, plugins, processes and a backlog', async (format) => {
    const app = application(name, { format });
    await app.build();
    const server = app.deploy();
    expect(await server.run(['my app #1/main.js'])).toEqual({ stdout: MAIN_OUTPUT, stderr: '' });
    await server.run(['my app #1/jobs/backlog.js', 'add']);
    expect(await server.run(['my app #1/jobs/backlog.js'])).toEqual({ stdout: 'stored\n', stderr: '' });
    const scripts = readdirSync(server.path('my app #1'), { recursive: true }).filter((file) => /js$/.test(file));
    const leaks = scripts.filter((file) => readFileSync(server.path('my app #1', file), 'utf8').includes(app.folder));
    expect(leaks).toEqual([]);
  });

  test.each([
    ['new URL', "new URL('./work/tasks.ts', import.meta.url)"],
    ['taskModule', "taskModule('./work/tasks.ts', import.meta.url)"],
  ])('without the plugin, the error for %s names the cure', async (_title, tasks) => {
    const main = `import { ThreadPoolExecutor, taskModule } from '@threadwright/core';
      new ThreadPoolExecutor({ tasks: ${tasks} }).submit('say').catch((error) => console.log(error.message));`;
    const app = application(name, { plugins: '', files: { 'src/main.ts': main, 'src/jobs/backlog.ts': 'export {};' } });
    await app.build();
    const { stdout, stderr } = await app.deploy().start(['my app #1/main.js']).ended;
    expect(stdout + stderr).toMatch(/with taskModule\(.* add @threadwright\/unplugin/);
  });

  test('a path that names no file fails the build', async () => {
    const main =
      "import { taskModule } from '@threadwright/core'; console.log(taskModule('./gone.ts', import.meta.url));";
    const app = application(name, { files: { 'src/main.ts': main, 'src/jobs/backlog.ts': 'export {};' } });
    const { code, stdout, stderr } = await app.tryToBuild();
    expect(code).toBe(1);
    expect(stdout + stderr).toMatch(/main\.ts:\d names \S+gone\.ts, which is no file/);
  });
});

test('webpack builds the task modules of a caller that comes from its cache', async () => {
  const app = application('webpack');
  await app.build();
  rmSync(app.path('dist'), { recursive: true });
  expect((await app.build()).stdout).toContain('cached modules');
  expect((await app.deploy().run(['my app #1/main.js'])).stdout).toBe(MAIN_OUTPUT);
});

test("Vite's development server runs the tasks, with its aliases", async () => {
  const app = application('vite');
  app.write({
    'dev.js': `import { createServer } from 'vite';
      const server = await createServer({ cacheDir: '.cache', server: { middlewareMode: true, ws: false, watch: null } });
      await server.ssrLoadModule('./src/main.ts');
      await server.close();`,
  });
  expect((await app.run(['dev.js'])).stdout).toBe(MAIN_OUTPUT);
});

test('Vitest runs the tasks with the plugin for Vite', async () => {
  const app = toolProject({
    ...SOURCES,
    'vitest.config.js': `import threadwright from '@threadwright/unplugin/vite';
      export default { cacheDir: '.cache', plugins: [threadwright()], resolve: { alias: { '~': ${SRC} } } };`,
    'pool.test.ts': `import { ThreadPoolExecutor, taskModule } from '@threadwright/core';
      import { expect, test } from 'vitest';
      test('runs', { timeout: 60_000 }, async () => {
        const pool = new ThreadPoolExecutor({ tasks: taskModule('./src/work/tasks.ts', import.meta.url) });
        expect(await pool.submit('describe', 120)).toContain('[2m] lazily');
        await pool.close();
      });`,
  });
  expect((await app.runTool('vitest', ['run'])).stdout).toContain('1 passed');
});

test('with no plugin, task modules that are entries of their own are found', async () => {
  const app = application('esbuild');
  const entries = ['src/main.ts', 'src/work/tasks.ts', 'src/plugin/tasks.ts'];
  await app.runTool('esbuild', [
    ...entries,
    '--bundle',
    '--platform=node',
    '--format=esm',
    '--outdir=dist',
    '--external:lmdb',
  ]);
  expect((await app.deploy().run(['my app #1/main.js'])).stdout).toBe(MAIN_OUTPUT);
});
