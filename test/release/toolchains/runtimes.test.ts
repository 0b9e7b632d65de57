import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { root } from '../../../scripts/workspace.mjs';
import { installed, toolProject } from './installed.js';

const OWN_SYNTAX_ERRORS = { 'has a syntax error': 'Its transpiler throws errors of other classes.' };

/** `excused` has the parts of titles that the runtime cannot pass, and why. docs/loading.md states those that users meet. */
const RUNTIMES = {
  bun: {
    flags: ['--bun', '--no-install'],
    suiteFlags: ['--bun', '--no-install'],
    sharesMemory: true,
    excused: {
      ...OWN_SYNTAX_ERRORS,
      'heap exhaustion': 'It ignores resourceLimits.',
      'above aboveHeapBytes': 'It measures the heap only when it collects garbage.',
      'arrives as its built-in class': 'Its DOMException has no stack.',
    },
  },
  deno: {
    flags: ['run', '--no-prompt', '--cached-only', '--allow-read', '--allow-env'],
    suiteFlags: ['run', '--cached-only', '--allow-all'],
    sharesMemory: false,
    excused: {
      ...OWN_SYNTAX_ERRORS,
      'shared memory fails that task': 'Tasks go by message, but a value can still be shared.',
      'awaits what can never settle': 'A worker with nothing left to do has no beforeExit event.',
      'shutdownNow while threads start': 'new Worker() waits for the thread, so the first ones have begun their tasks.',
    },
  },
};

const APPLICATION = {
  'factor.ts': 'export enum Factor { Two = 2 }',
  'tasks.ts': `import { Factor } from './factor.ts';
    const hoard: number[][] = [];
    export const answer = (half: number): number => Factor.Two * half;
    export const spin = (): never => { for (;;); };
    export function retain(megabytes: number, { threadName }: { threadName: string }): string {
      for (let count = 0; count < megabytes * 16; count++) hoard.push(new Array(8192).fill(0.5));
      return threadName;
    }`,
  'main.ts': `import { ThreadPoolExecutor, taskModule, workerThreads } from '@threadwright/core';
    import { childProcesses } from '@threadwright/process';
    const options = { tasks: taskModule('./tasks.ts', import.meta.url), name: 'p', corePoolSize: 1, interruptGraceMs: 0 };
    const failure = ({ name, message }: Error) => name + ': ' + message;
    const pool = new ThreadPoolExecutor({ ...options, threadFactory: workerThreads({ recycle: { aboveHeapBytes: 40 << 20 } }) });
    for (const megabytes of [0, 0, 300, 0]) console.log(await pool.submit('retain', megabytes));
    console.log(await pool.submit('spin', null, { timeoutMs: 10 }).catch(({ name }: Error) => name));
    await pool.close();
    console.log(await new ThreadPoolExecutor({ ...options, threadFactory: childProcesses() }).submit('answer', 21).catch(failure));
    // Left open: an idle pool must not keep the program alive.
    console.log(await new ThreadPoolExecutor({ tasks: options.tasks }).submit('answer', 21));`,
};

describe.each(Object.entries(RUNTIMES))('%s', (name, { flags, suiteFlags, sharesMemory, excused }) => {
  test('a TypeScript program runs tasks, survives a stuck one, is refused processes, and ends', async () => {
    const { stdout, stderr } = await toolProject(APPLICATION).runTool(name, [...flags, 'main.ts']);
    const refusal = expect.stringMatching(new RegExp(`^ThreadStartError: .* cannot work on ${name}, which`, 'i'));
    expect(stdout.split('\n')).toEqual(['p-1', 'p-1', 'p-1', 'p-2', 'TimeoutError', refusal, '42', '']);
    expect(stderr).toBe('');
  });

  test('the behaviour suite passes on threads', async () => {
    const app = toolProject({
      'vitest.config.js': `export default { cacheDir: '.cache', test: { testTimeout: 60_000, hookTimeout: 60_000 } };`,
      'suite.test.js': `import { workerThreads } from '@threadwright/core';
        import { behaviourSuite } from './test/behaviour/suite.ts';
        if (!process.versions.${name}) throw new Error('This is not ${name}');
        behaviourSuite({ sharesMemory: ${sharesMemory}, threadFactory: workerThreads });`,
    });
    for (const folder of ['behaviour', 'support'])
      cpSync(join(root, 'packages/core/test', folder), app.path('test', folder), { recursive: true });
    app.link('dist', installed('@threadwright/core/dist'));
    // Deno cannot end a thread that never yields. One that sleeps for ever is as stuck, and leaves the cores to the tests.
    const tasks = readFileSync(app.path('test/support/tasks.mjs'), 'utf8');
    if (name === 'deno') app.write({ 'test/support/tasks.mjs': tasks.replaceAll('for (;;);', 'blockFor(Infinity);') });

    const parts = Object.keys(excused);
    const vitest = [installed('vitest/vitest.mjs'), 'run', 'suite.test.js', `-t=^(?!.*(${parts.join('|')}))`];
    const reporter = ['--reporter=json', '--outputFile=report.json'];
    const { code, stderr } = await app.startTool(name, [...suiteFlags, ...vitest, ...reporter]).ended;
    const results = JSON.parse(readFileSync(app.path('report.json'), 'utf8')).testResults[0].assertionResults;
    const withStatus = (wanted) => results.filter(({ status }) => status === wanted);
    expect(withStatus('failed').map(({ fullName, failureMessages }) => [fullName, ...failureMessages])).toEqual([]);
    expect(code, stderr).toBe(0);
    expect(parts.filter((part) => !withStatus('skipped').some(({ fullName }) => fullName.includes(part)))).toEqual([]);
    expect(withStatus('passed').length).toBeGreaterThan(0.95 * results.length);
  });
});
