import { transformSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { project } from '../support/project.js';
import { FACTORIES, outcomeOf, program, TASKS } from './programs.js';

const FILES = {
  'package.json': JSON.stringify({
    type: 'module',
    imports: { '#mode': { custom: './custom.js', default: './usual.js' } },
  }),
  'custom.js': "export default 'custom';",
  'usual.js': "export default 'usual';",
  'preload.cjs': "globalThis.preloaded = 'by require';",
  'preload.mjs': "await new Promise(setImmediate); globalThis.preloaded = 'by import';",
  'app.env': 'GREETING=hello',
  'mapped.js': transformSync('\n\n\nexport const stack = (): string => new Error().stack;', {
    loader: 'ts',
    sourcemap: 'inline',
    sourcefile: 'original.ts',
  }).code,
  'tasks.js': `import { getHeapStatistics } from 'node:v8';
    import mode from '#mode';
    export { stack } from './mapped.js';
    ${TASKS}
    export const condition = () => mode;
    export const preloaded = () => globalThis.preloaded;
    export const greeting = () => process.env.GREETING;
    export const gcType = () => typeof gc;
    export const heapMb = () => getHeapStatistics().heap_size_limit / 2 ** 20;`,
};

const known = (flag) => process.allowedNodeEnvironmentFlags.has(flag);

describe.each(FACTORIES)('%s', (factory) => {
  const source = (task = 'answer') => program(factory, "process.cwd() + '/tasks.js'", { task });
  const app = (task = 'answer') => project({ ...FILES, 'main.js': source(task) });

  test.each([
    '--frozen-intrinsics',
    '--disallow-code-generation-from-strings',
    '--disable-proto=throw',
    '--unhandled-rejections=strict',
    '--pending-deprecation --throw-deprecation',
    '--stack-size=2000 --max-semi-space-size=32',
    '--title=server --max-http-header-size 32768',
    '--no-experimental-require-module --no-experimental-detect-module',
    '--experimental-vm-modules',
    '--preserve-symlinks-main',
    '--cpu-prof',
    '--test',
  ])('runs a task under %s', async (flags) => {
    expect(outcomeOf(await app().run([...flags.split(' '), 'main.js']))).toBe(42);
  });

  test('prints nothing of its own', async () => {
    expect(await app().run(['main.js'])).toEqual({ stdout: 'outcome 42\n', stderr: '' });
  });

  const heapLimit = expect.toSatisfy((megabytes) => megabytes >= 300 && megabytes < 600);
  describe.each([
    ['--require ./preload.cjs', 'preloaded', 'by require'],
    ['--import ./preload.mjs', 'preloaded', 'by import'],
    ['--conditions custom', 'condition', 'custom'],
    ['--enable-source-maps', 'stack', expect.stringContaining('original.ts:4:')],
    ['--expose-gc', 'gcType', 'function'],
    ['--max-old-space-size=300', 'heapMb', heapLimit],
  ])('%s reaches a task', (flags, task, expected) => {
    test('from the command line', async () => {
      expect(outcomeOf(await app(task).run([...flags.split(' '), 'main.js']))).toEqual(expected);
    });

    test.runIf(known(flags.split(' ')[0]))('from NODE_OPTIONS', async () => {
      expect(outcomeOf(await app(task).run(['main.js'], { env: { NODE_OPTIONS: flags } }))).toEqual(expected);
    });
  });

  test('--env-file reaches a task', async () => {
    expect(outcomeOf(await app('greeting').run(['--env-file', 'app.env', 'main.js']))).toBe('hello');
  });

  test.each(['-e', '-p', '-pe', '--eval', '--input-type=module -e', '--input-type commonjs -e'])(
    'runs a program given by %s once, and keeps the flags after it',
    async (flags) => {
      const output = await app().run([...flags.split(' '), source('condition'), '-C', 'custom']);
      expect(output.stdout.match(/outcome .*/g)).toEqual(['outcome "custom"']);
    },
  );

  test('runs a module given on stdin', async () => {
    const output = await app().run([], { input: source(), env: { NODE_OPTIONS: '--input-type=module' } });
    expect(outcomeOf(output)).toBe(42);
  });

  test.each([
    ['the command line', ['--inspect=127.0.0.1:0'], {}],
    ['NODE_OPTIONS', [], { NODE_OPTIONS: '--inspect=127.0.0.1:0' }],
  ])('opens no second debugger port for --inspect in %s', async (_title, flags, env) => {
    const output = await app().run([...flags, 'main.js'], { env });
    expect(outcomeOf(output)).toBe(42);
    expect(output.stderr.match(/Debugger listening/g)).toHaveLength(1);
  });

  test('runs a task under --watch', async () => {
    const [, outcome] = await app()
      .start(['--watch', 'main.js'])
      .printed(/outcome (.*)\n/);
    expect(outcome).toBe('42');
  });
});
