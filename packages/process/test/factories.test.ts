import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { project } from '../../../test/support/project.js';

// What a task sees of its process, and how its thread ends, in whole programs.

const TASKS = `import { spawn } from 'node:child_process';
  import fs from 'node:fs';
  import { getHeapStatistics } from 'node:v8';
  import { workerData } from 'node:worker_threads';
  export const evaluate = (code, context) => eval(code);
  export const heapMb = () => getHeapStatistics().heap_size_limit / 2 ** 20;`;

const PERMISSION = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';

function app(factory, body, files = {}) {
  return project({
    'tasks.js': TASKS,
    'main.js': `import assert from 'node:assert/strict';
      import { ThreadPoolExecutor, workerThreads } from '@threadwright/core';
      import { childProcesses } from '@threadwright/process';
      const tasks = new URL('./tasks.js', import.meta.url);
      const onUncaughtError = (error, { hook }) => console.log(hook ?? 'uncaught', error.message);
      const pool = new ThreadPoolExecutor({ tasks, name: 'p', corePoolSize: 1, onUncaughtError, threadFactory: ${factory} });
      const inTask = (code) => pool.submit('evaluate', code);
      ${body}`,
    ...files,
  });
}

const outputOf = async (program, args = ['main.js'], options = {}) => (await program.run(args, options)).stdout;
const PRINT_FAILURE = "await inTask('1').catch(({ name, message }) => console.log(name, message));";

describe.each(['workerThreads', 'childProcesses'])('%s', (factory) => {
  test.each([
    ['', ['--no-color', 'a b']],
    ["{ argv: ['own'] }", ['own']],
  ])("argv has a real file and then the arguments, with options '%s'", async (options, args) => {
    const program = app(`${factory}(${options})`, "console.log(await inTask('JSON.stringify(process.argv)'));");
    const argv = JSON.parse(await outputOf(program, ['main.js', '--no-color', 'a b']));
    expect(argv).toEqual([process.execPath, process.execPath, ...args]);
  });

  test('a program that is its own task module runs its main code once', async () => {
    const program = project({
      'main.js': `import { realpathSync } from 'node:fs';
        import { ThreadPoolExecutor, workerThreads } from '@threadwright/core';
        import { childProcesses } from '@threadwright/process';
        export const one = () => 1;
        if (realpathSync(process.argv[1]) === import.meta.filename)
          console.log(await new ThreadPoolExecutor({ tasks: import.meta.url, threadFactory: ${factory}() }).submit('one'));`,
    });
    expect(await outputOf(program)).toBe('1\n');
  });

  test('workerData and an env function reach the task module', async () => {
    const data = "{ sizes: new Map([['a', 1n]]), bytes: Uint8Array.of(7), at: new Date(5) }";
    const program = app(
      `${factory}({ workerData: ${data}, env: ({ slot }) => ({ GPU: 'card' + slot }) })`,
      `assert.deepEqual(await inTask('workerData'), ${data});
      console.log(await inTask('JSON.stringify(process.env)'));`,
    );
    expect(JSON.parse(await outputOf(program))).toEqual({ GPU: 'card1' });
  });

  test.each([
    ["() => { throw new Error('no card'); }", 'no card'],
    ['() => {}', 'What env returns must be an object'],
    ['async () => ({})', 'no promise'],
  ])('the env function %s fails the start', async (env, message) => {
    expect(await outputOf(app(`${factory}({ env: ${env} })`, PRINT_FAILURE))).toMatch(
      new RegExp(`ThreadStartError.*${message}`),
    );
  });

  test.runIf(spawnSync('script', ['-qec', 'true', '/dev/null']).status === 0)('a task sees the terminal', async () => {
    const facts =
      '[process.stdout.isTTY, process.stdout.columns, process.stderr.hasColors(2), process.stdout.cursorTo(0)]';
    const program = app(`${factory}()`, `console.log((await inTask('${facts}')).join());`);
    const args = ['-qec', `stty cols 97 rows 20; "${process.execPath}" main.js`, '/dev/null'];
    expect(await outputOf(program, args, { command: 'script' })).toContain('true,97,true,true');
  });

  test('names each flag that the permission model lacks', async () => {
    const program = app(`${factory}()`, "console.log(await inTask('6 * 7').catch(({ message }) => message));");
    const base = [PERMISSION, '--allow-fs-read=*'];
    const needed = (await outputOf(program, [...base, 'main.js'])).match(/--allow-[\w-]+/g);
    expect(needed).toContain('--allow-worker');
    expect(await outputOf(program, [...base, ...new Set(needed), 'main.js'])).toBe('42\n');
  });
});

describe('a heap limit under a flag of Node', () => {
  const LIMITS = '{ resourceLimits: { maxOldGenerationSizeMb: 64, maxYoungGenerationSizeMb: 12 } }';
  const flags = ['--max-old-space-size=2048', '--max_semi_space_size=64', '--max-old-space-size-percentage=50'];
  const cases = flags
    .filter((flag) => process.allowedNodeEnvironmentFlags.has(flag))
    .flatMap((flag) => [
      [[flag], {}],
      [[], { NODE_OPTIONS: flag }],
    ]);

  test.each([...cases, [['--max-heap-size=1000'], {}]])(
    '%j %j: holds in a child, and threads warn',
    async (args, env) => {
      const run = (factory) =>
        app(`${factory}(${LIMITS})`, "console.log(await pool.submit('heapMb'));").run([...args, 'main.js'], { env });
      expect(await run('childProcesses')).toEqual({ stdout: '76\n', stderr: '' });
      expect((await run('workerThreads')).stderr).toMatch(
        /resourceLimits.max\w+ has no effect, since Node applies --max-/,
      );
    },
  );

  test('threads do not warn of a limit that holds', async () => {
    const program = app(`workerThreads(${LIMITS})`, "console.log(await pool.submit('heapMb'));");
    expect(await program.run(['main.js'])).toEqual({ stdout: '76\n', stderr: '' });
  });
});

describe('childProcesses', () => {
  const files = { 'preload.cjs': 'globalThis.preloaded = true;', 'inner/file': '' };

  test.each([
    ['a cwd', "{ cwd: 'inner' }", ''],
    ['a cwd that is a URL', "{ cwd: new URL('./inner/', import.meta.url) }", ''],
    ['a chdir of the owner', '', "process.chdir('inner');"],
  ])('follows %s, and still finds relative preloads', async (_title, options, before) => {
    const body = `${before} console.log(await inTask('process.cwd() + " " + preloaded'));`;
    const program = app(`childProcesses(${options})`, body, files);
    expect(await outputOf(program, ['-r', './preload.cjs', 'main.js'])).toBe(`${program.path('inner')} true\n`);
  });

  test.each([
    ["{ cwd: 'missing' }", /cwd of childProcesses\(\) is not a directory: .*missing/],
    ['{ workerData: new Int32Array(new SharedArrayBuffer(4)) }', /workerData cannot be sent.*[sS]hared/],
    ['{ workerData: new Blob([]) }', /workerData cannot be sent.*Blob/],
  ])('%s fails the start', async (options, message) => {
    expect(await outputOf(app(`childProcesses(${options})`, PRINT_FAILURE))).toMatch(message);
  });

  test('copies workerData as the pool copies an input', async () => {
    const data = "[Buffer.from('text'), Object.assign(new RangeError('far'), { code: 7 })]";
    const body = "console.log(await inTask('[workerData[0], workerData[1].name, workerData[1].code].join()'));";
    expect(await outputOf(app(`childProcesses({ workerData: ${data} })`, body))).toBe('text,RangeError,7\n');
  });

  test('leaves out what the ts-node command adds to execArgv', async () => {
    const body = `process.execArgv.push('/app/node_modules/ts-node/dist/bin.js', '--transpile-only');
      console.log(await inTask('process.execArgv.join()'));`;
    expect(await outputOf(app('childProcesses()', body), ['--expose-gc', 'main.js'])).toBe('--expose-gc\n');
  });

  test('refuses to run a single executable', async () => {
    const body = `process.getBuiltinModule('node:sea').isSea = () => true; ${PRINT_FAILURE}`;
    expect(await outputOf(app('childProcesses()', body))).toMatch(/ThreadStartError.*single executable/);
  });

  test('asks Electron to run as Node', async () => {
    const body = "process.versions.electron = '30.0.0'; console.log(await inTask('process.env.ELECTRON_RUN_AS_NODE'));";
    expect(await outputOf(app('childProcesses()', body))).toBe('1\n');
  });

  test('stops an executable that runs the application whatever it is told', async () => {
    const program = app('childProcesses()', `process.execPath = './packaged'; ${PRINT_FAILURE}`, {
      packaged: `#!/bin/sh\nexec "${process.execPath}" main.js`,
    });
    spawnSync('chmod', ['+x', program.path('packaged')]);
    const { stdout, stderr } = await program.run(['main.js']);
    expect(stdout).toMatch(/^ThreadStartError/m);
    expect(stderr).toContain('runs nothing but the application');
  });
});

describe("a child's onOutput", () => {
  const FACTORY = `childProcesses({ onOutput(chunk, { stream, threadName }) {
    assert.ok(Buffer.isBuffer(chunk));
    (globalThis.seen ??= { 'p-1 stdout': '', 'p-1 stderr': '' })[threadName + ' ' + stream] += chunk;
  } })`;

  test('gets output before the result, also what bypasses process.stdout', async () => {
    const body = `for (let round = 1; round <= 200; round++) {
        await inTask('process.stdout.write("x".repeat(5000)); fs.writeSync(2, "e")');
        assert.deepEqual(Object.values(seen).map((text) => text.length), [5000 * round, round]);
      }`;
    expect(await app(FACTORY, body).run(['main.js'])).toEqual({ stdout: '', stderr: '' });
  });

  test.each([
    ['the owner ends', ''],
    ['the owner calls process.exit', 'process.exit();'],
    ['the pool closes', 'await pool.close();'],
  ])("gets a child's last words when %s", async (_title, ending) => {
    const body = `await inTask('void process.on("exit", () => console.log("x".repeat(2e6)))');
      process.on('exit', () => console.log(seen['p-1 stdout'].length)); ${ending}`;
    expect(await outputOf(app(FACTORY, body))).toBe('2000001\n');
  });

  test('does not hide a crash while a grandchild holds the pipe', async () => {
    const task = `spawn('sh', ['-c', 'while echo; do sleep 0.05; done'], { stdio: 'inherit' });
      console.error('dying'); process.kill(process.pid, 'SIGKILL')`;
    const body = `await inTask(${JSON.stringify(task)}).catch(({ signal }) => console.log(signal, seen['p-1 stderr']));`;
    expect(await outputOf(app(FACTORY, body))).toBe('SIGKILL dying\n\n');
  });

  test('may throw', async () => {
    const factory = "childProcesses({ onOutput() { throw new Error('full'); } })";
    expect(await outputOf(app(factory, "console.log(await inTask('console.log(1), 2'));"))).toBe('onOutput full\n2\n');
  });
});

describe('an idle child has exited normally by the time that its owner has', () => {
  test.each([
    ['ends', ''],
    ['calls process.exit', 'process.exit();'],
    ['throws', "throw new Error('failed');"],
  ])('when the owner %s', async (_title, ending) => {
    const task =
      "setInterval(() => {}, 1000); void process.on('exit', (code) => fs.writeFileSync('log', 'exit ' + code))";
    const program = app('childProcesses()', `await inTask(${JSON.stringify(task)}); ${ending}`);
    const { child } = program.start(['main.js'], { env: { NODE_V8_COVERAGE: 'coverage' } });
    await new Promise((resolve) => child.on('exit', resolve));
    expect(readFileSync(program.path('log'), 'utf8')).toBe('exit 0');
    const reports = readdirSync(program.path('coverage')).map((name) => readFileSync(program.path('coverage', name)));
    expect(reports.join()).toContain('tasks.js');
  });

  test('though it looks for messages after the last has come', async () => {
    const task = `process.on('exit', (code) => console.log('exit', code));
      new Promise(() => { setInterval(context.throwIfInterrupted, 2); context.progress(0); })`;
    const body = `await pool.submit('evaluate', ${JSON.stringify(task)}, { onProgress: () => process.exit() });`;
    expect(await outputOf(app('childProcesses()', body))).toBe('exit 0\n');
  });

  test('and what its tasks spawned is ended', async () => {
    const task = "void spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'inherit' })";
    // The output ends only once every process that holds it has.
    expect(await outputOf(app('childProcesses()', `await inTask(${JSON.stringify(task)});`))).toBe('');
  });
});
