import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { toolProject } from './installed.js';

/** A CommonJS project whose TypeScript needs more than stripping. */
const SOURCES = {
  'package.json': '{}',
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      target: 'es2022',
      module: 'commonjs',
      esModuleInterop: true,
      strict: true,
      skipLibCheck: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      types: ['node', 'jest'],
      outDir: 'dist',
    },
    include: ['src'],
  }),
  'src/factor.ts': 'export enum Factor { Two = 2 }',
  'src/tasks.ts': `import { Factor } from './factor';
    export const answer = (half: number): number => Factor.Two * half;
    export const echo = (value: unknown): unknown => value;
    export function fail(): never { throw new RangeError('from the task'); }`,
  'src/pools.ts': `import { ThreadPoolExecutor, taskModule, workerThreads } from '@threadwright/core';
    import { childProcesses } from '@threadwright/process';
    import type * as tasks from './tasks';
    export const factories = [workerThreads(), childProcesses()];
    export const newPool = (threadFactory = factories[0]) =>
      new ThreadPoolExecutor<typeof tasks>({ tasks: taskModule('./tasks.ts', __filename), threadFactory });`,
  'src/main.ts': `import { factories, newPool } from './pools';
    void (async () => {
      for (const pool of factories.map(newPool)) {
        console.log(await pool.submit('answer', 21));
        await pool.close();
      }
    })();`,
};

test('the ts-node command', async () => {
  expect(await toolProject(SOURCES).runTool('ts-node', ['src/main.ts'])).toEqual({ stdout: '42\n42\n', stderr: '' });
});

test.each(['ts-node/register', 'tsx/cjs'])('node -r %s', async (hook) => {
  expect(await toolProject(SOURCES).run(['-r', hook, 'src/main.ts'])).toEqual({ stdout: '42\n42\n', stderr: '' });
});

test('NestJS, compiled to CommonJS, closes its pool with the application', async () => {
  const app = toolProject({
    ...SOURCES,
    'src/main.ts': `import { Injectable, Module, type OnApplicationShutdown } from '@nestjs/common';
      import { NestFactory } from '@nestjs/core';
      import { newPool } from './pools';
      @Injectable()
      class Answers implements OnApplicationShutdown {
        readonly pool = newPool();
        onApplicationShutdown() { return this.pool.close(); }
      }
      @Module({ providers: [Answers] })
      class Root {}
      void NestFactory.createApplicationContext(Root, { logger: false }).then(async (nest) => {
        const { pool } = nest.get(Answers);
        console.log(await pool.submit('answer', 21));
        await nest.close();
        console.log(pool.state);
      });`,
  });
  await app.runTool('tsc');
  expect(await app.run(['dist/main.js'])).toEqual({ stdout: '42\nterminated\n', stderr: '' });
});

const JEST_TEST = `const { factories, newPool } = require('./pools');
  test.each(factories)('runs tasks %#', async (factory) => {
    const pool = newPool(factory);
    expect(await Promise.all([1, 2, 3].map((half) => pool.submit('answer', half)))).toEqual([2, 4, 6]);
    const value = { list: [1, { a: 'b' }], map: new Map([[1, new Date(5)]]), bytes: new Uint8Array([1, 2]), pattern: /a/g };
    expect(await pool.submit('echo', value)).toStrictEqual(value);
    await expect(pool.submit('fail')).rejects.toThrow(RangeError);
    const results = [];
    for await (const result of pool.map('answer', Array(5000).fill(1))) results.push(result);
    expect(results).toHaveLength(5000);
    await pool.close();
  }, 60000);`;

describe('Jest', () => {
  async function expectToPass(app, config, flags = []) {
    app.write({ 'jest.config.json': JSON.stringify({ cacheDirectory: '.cache', roots: ['src'], ...config }) });
    const { stdout, stderr } = await app.runTool('jest', flags);
    expect(stderr).toMatch(/Tests: +2 passed/);
    expect(stdout + stderr).not.toMatch(/open handle|did not exit|torn down/);
  }

  const JAVASCRIPT = {
    'package.json': '{}',
    'src/tasks.js': `exports.answer = (half) => 2 * half;
      exports.echo = (value) => value;
      exports.fail = () => { throw new RangeError('from the task'); };`,
    'src/pools.js': `const { ThreadPoolExecutor, taskModule, workerThreads } = require('@threadwright/core');
      const { childProcesses } = require('@threadwright/process');
      exports.factories = [workerThreads(), childProcesses()];
      exports.newPool = (threadFactory) => new ThreadPoolExecutor({ tasks: taskModule('./tasks.js', __filename), threadFactory });`,
    'src/pool.test.js': JEST_TEST,
  };

  test.each([
    ['global fake timers', { fakeTimers: { enableGlobally: true } }, []],
    ['global legacy fake timers', { fakeTimers: { enableGlobally: true, legacyFakeTimers: true } }, []],
    ['jsdom', { testEnvironment: 'jsdom' }, []],
    ['jsdom and global fake timers', { testEnvironment: 'jsdom', fakeTimers: { enableGlobally: true } }, []],
    ['--coverage', {}, ['--coverage']],
  ])('with %s', (_title, config, flags) => expectToPass(toolProject(JAVASCRIPT), config, flags));

  test('--detectOpenHandles finds none after close(), though the test still holds what it made', () => {
    const app = toolProject({
      ...JAVASCRIPT,
      'src/pool.test.js': `const { Backlog, localStore } = require('@threadwright/durable');
        const { Scheduler } = require('@threadwright/scheduler');
        const { factories, newPool } = require('./pools');
        test.each(factories)('closes %#', async (factory) => {
          const [pool, backlog] = [newPool(factory), new Backlog(localStore('./store'))];
          const scheduler = new Scheduler(pool);
          const future = scheduler.schedule('answer', 21, { delayMs: 1 });
          require('node:os').held = [require('node:os').held, pool, backlog, scheduler, future];
          expect(await future).toBe(42);
          await backlog.add('answer', 1);
          await new Promise((afterExecute) => [{ afterExecute }, backlog].map((plugin) => pool.use(plugin)));
          await pool.close();
          await backlog.close();
        }, 60000);`,
    });
    return expectToPass(app, {}, ['--detectOpenHandles']);
  });

  test('inlineThreads() lets mocks and coverage reach a TypeScript task, under fake timers', async () => {
    const app = toolProject({
      ...SOURCES,
      'src/pool.test.js': `const { inlineThreads } = require('@threadwright/core/testing');
        const { newPool } = require('./pools');
        jest.mock('./factor', () => ({ Factor: { Two: 3 } }));
        test.each([[1, 3], [2, 6]])('mocks %i', async (input, result) => {
          const pool = newPool(inlineThreads());
          pool.use({ thread: { module: 'data:text/javascript,export function setUp() {}' } });
          expect(await pool.submit('answer', input)).toBe(result);
          await expect(pool.submit('fail')).rejects.toThrow(RangeError);
          await pool.close();
        }, 60000);`,
    });
    const config = { preset: 'ts-jest', fakeTimers: { enableGlobally: true } };
    await expectToPass(app, config, ['--coverage', '--coverageReporters=json-summary', '--detectOpenHandles']);
    const summary = JSON.parse(readFileSync(app.path('coverage/coverage-summary.json'), 'utf8'));
    expect(summary[app.path('src/tasks.ts')].functions).toMatchObject({ total: 3, covered: 2 });
  });

  test('with ts-jest', () =>
    expectToPass(toolProject({ ...SOURCES, 'src/pool.test.js': JEST_TEST }), { preset: 'ts-jest' }));
});

test("Vitest's mocks reach a task through inlineThreads()", async () => {
  const app = toolProject({
    ...SOURCES,
    'vitest.config.mjs': "export default { cacheDir: '.cache' };",
    'pool.test.ts': `import { ThreadPoolExecutor, taskModule } from '@threadwright/core';
      import { inlineThreads } from '@threadwright/core/testing';
      import { expect, test, vi } from 'vitest';
      import * as module from './src/tasks';
      vi.mock('./src/factor', () => ({ Factor: { Two: 3 } }));
      test('mocks', { timeout: 60_000 }, async () => {
        const tasks = taskModule('./src/tasks.ts', import.meta.url);
        const pool = new ThreadPoolExecutor({ tasks, threadFactory: inlineThreads({ module }) });
        expect(await pool.submit('answer', 1)).toBe(3);
        await pool.close();
      });`,
  });
  expect((await app.runTool('vitest', ['run'])).stdout).toContain('1 passed');
});
