import { expect, inject, test } from 'vitest';
import { permissionFlags } from '../../../packages/durable/test/support/permissions.js';
import { toolProject } from './installed.js';

const FILES = {
  'tasks.js': 'export const say = (text) => console.log(text);',
  'main.js': `import { ThreadPoolExecutor, taskModule, workerThreads } from '@threadwright/core';
    import { Backlog, localStore } from '@threadwright/durable';
    import { childProcesses } from '@threadwright/process';
    const tasks = taskModule('./tasks.js', import.meta.url);
    for (const factory of [workerThreads, childProcesses]) {
      const pool = new ThreadPoolExecutor({ tasks, threadFactory: factory() });
      await pool.submit('say', factory.name);
      await pool.close();
    }
    const writer = new Backlog(localStore('./store'));
    await writer.add('say', 'reopened');
    await writer.close();
    const backlog = new Backlog(localStore('./store'));
    const pool = new ThreadPoolExecutor({ tasks, plugins: [backlog] });
    await new Promise((afterExecute) => pool.use({ afterExecute }));
    await pool.close();
    await backlog.close();`,
};

const NEEDED = ['--allow-worker', '--allow-child-process', '--allow-addons', '--allow-fs-write', '--allow-net'];

function runWith(allowed) {
  const app = toolProject(FILES);
  const flags = allowed.map((flag) => (flag === '--allow-fs-write' ? `${flag}=${app.path('store')}/*` : flag));
  return app.start([...permissionFlags([`--allow-fs-read=${inject('installed')}/*`, ...flags]), 'main.js']).ended;
}

test('with the documented flags, threads and processes run, and a store reopens', async () => {
  const { code, stdout, stderr } = await runWith(NEEDED);
  expect([code, stdout], stderr).toEqual([0, 'workerThreads\nchildProcesses\nreopened\n']);
});

test.each(permissionFlags(NEEDED).slice(1))('without %s, the error names it', async (missing) => {
  const { code, stderr } = await runWith(NEEDED.filter((flag) => flag !== missing));
  expect([code, stderr]).toEqual([1, expect.stringMatching(`Error: .* needs ${missing}`)]);
});
