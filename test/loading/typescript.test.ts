import { describe, expect, test } from 'vitest';
import { project } from '../support/project.js';
import { beside, FACTORIES, outcomeOf, program } from './programs.js';

const stripsTypes = Boolean(process.features.typescript);

const PLAIN = 'export const answer = (half: number): number => 2 * half;';

/** More than stripping can do: an enum, and an import that names the compiled file. */
const FULL = {
  'factor.ts': 'export enum Factor { Two = 2 }',
  'tasks.ts': `import { Factor } from './factor.js';
export const answer = (half: number): number => Factor.Two * half;

export const line = (): string => new Error().stack!.split('\\n')[1]!;`,
};

const TSX = 'node_modules/tsx/dist/cli.mjs';

describe.each(FACTORIES)('%s', (factory) => {
  const main = (tasks, options = {}) => ({ 'main.mjs': program(factory, beside(tasks), options) });

  test('plain TypeScript runs where Node strips types, and elsewhere the error names tsx', async () => {
    const outcome = outcomeOf(await project({ 'tasks.ts': PLAIN, ...main('tasks.ts') }).run(['main.mjs']));
    if (stripsTypes) expect(outcome).toBe(42);
    else
      expect(outcome).toMatchObject({
        code: 'ERR_UNKNOWN_FILE_EXTENSION',
        message: expect.stringContaining('--import tsx'),
      });
  });

  test('the error for an enum names tsx', async () => {
    const app = project({ ...FULL, ...main('factor.ts') });
    expect(outcomeOf(await app.run(['main.mjs'])).message).toContain('--import tsx');
  });

  test.runIf(stripsTypes)('the error for TypeScript under node_modules says to ship JavaScript', async () => {
    const app = project({ 'node_modules/lib/tasks.mts': PLAIN, ...main('node_modules/lib/tasks.mts') });
    expect(outcomeOf(await app.run(['main.mjs'])).message).toContain('must ship its task module as JavaScript');
  });

  describe.each(['module', 'commonjs'])('in a package of type %s', (type) => {
    test.each([
      ['--import tsx', ['--import', 'tsx'], {}],
      ['the tsx command', [TSX], {}],
      ['NODE_OPTIONS', [], { NODE_OPTIONS: '--import=tsx' }],
    ])('tsx works through %s', async (_title, args, env) => {
      const app = project({ ...FULL, ...main('tasks.ts'), 'package.json': JSON.stringify({ type }) });
      expect(outcomeOf(await app.run([...args, 'main.mjs'], { env }))).toBe(42);
    });
  });

  test.each(['module', 'commonjs'])('under tsx, tasks.js finds tasks.ts in type %s, with its lines', async (type) => {
    const app = project({ ...FULL, ...main('tasks.js', { task: 'line' }), 'package.json': JSON.stringify({ type }) });
    expect(outcomeOf(await app.run(['--import', 'tsx', 'main.mjs']))).toMatch(/tasks\.ts:4:/);
  });

  test('tsx can be given to the threads alone', async () => {
    const app = project({ ...FULL, ...main('tasks.ts', { options: "{ execArgv: ['--import', 'tsx'] }" }) });
    expect(outcomeOf(await app.run(['main.mjs']))).toBe(42);
  });

  test.each(['forks', 'threads'])('the recipe for vitest works in its %s pool', async (pool) => {
    const app = project({
      ...FULL,
      'vitest.config.ts': "export default { cacheDir: '.cache', test: { execArgv: ['--import', 'tsx'] } };",
      'pool.test.ts': `import { ThreadPoolExecutor, workerThreads } from '@threadwright/core';
        import { childProcesses } from '@threadwright/process';
        import { expect, test } from 'vitest';
        test('answers', { timeout: 60_000 }, async () => {
          const pool = new ThreadPoolExecutor({ tasks: ${beside('tasks.ts')}, threadFactory: ${factory}() });
          expect(await pool.submit('answer', 21)).toBe(42);
          await pool.close();
        });`,
    });
    const { stdout } = await app.run(['node_modules/vitest/vitest.mjs', 'run', `--pool=${pool}`], {
      env: { NO_COLOR: '1' },
    });
    expect(stdout).toContain('1 passed');
  });
});
