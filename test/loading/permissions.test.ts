import { expect, test } from 'vitest';
import { permissionFlags } from '../../packages/durable/test/support/permissions.js';
import { root } from '../../scripts/workspace.mjs';
import { emptyProject, project } from '../support/project.js';
import { TASKS } from './programs.js';

/** Runs a program that may read its own folder and the packages. */
async function outputOf(main, flags) {
  const app = project({ 'main.js': `import * as core from '@threadwright/core';\n${main}`, 'tasks.js': TASKS });
  const all = permissionFlags([`--allow-fs-read=${root}*`, `--allow-fs-read=${app.folder}/*`, ...flags]);
  return (await app.run([...all, 'main.js'])).stdout;
}

test('the packages that docs/loading.md gives no flag need none', async () => {
  const main = `import { CompletableFuture } from '@threadwright/future';
    import { otelPlugin } from '@threadwright/otel';
    import { abortPolicy } from '@threadwright/policies';
    import { ArrayQueue } from '@threadwright/queues';
    import { fromTask } from '@threadwright/rxjs';
    import { Scheduler } from '@threadwright/scheduler';
    const pool = new core.AsyncPoolExecutor({ queue: new ArrayQueue(1), rejectionPolicy: abortPolicy(), plugins: [otelPlugin()] });
    const half = await new Scheduler(pool).schedule(() => 21, { delayMs: 1 });
    const whole = await CompletableFuture.completedFuture(half).thenApply((value) => 2 * value);
    fromTask(pool, () => whole).subscribe(console.log);`;
  expect(await outputOf(main, [])).toBe('42\n');
});

test('a task module that may not be read is named with its flag', async () => {
  const tasks = emptyProject({ 'tasks.js': TASKS }).path('tasks.js');
  const main = `const pool = new core.ThreadPoolExecutor({ tasks: core.taskModule('${tasks}', import.meta.url) });
    console.log(await pool.submit('answer', 21).catch(({ message }) => message));
    await pool.close();`;
  expect(await outputOf(main, ['--allow-worker'])).toMatch(/needs --allow-fs-read=\S+threadwright-/);
});

test('a thread dump names the flag that stacks need', async () => {
  const main = `import { threadDump } from '@threadwright/doctor';
    const pool = new core.ThreadPoolExecutor({ tasks: 'data:text/javascript,export default () => { for (;;); }' });
    const running = pool.submit('default').catch(() => {});
    while (!pool.threads().some(({ task }) => task)) await new Promise((resolve) => setTimeout(resolve, 5));
    console.log(JSON.stringify(await threadDump(pool)));
    process.exit();`;
  expect(await outputOf(main, ['--allow-worker'])).toContain('permission model needs --allow-inspector');
});
