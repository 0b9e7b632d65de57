import { expect } from 'vitest';
import { membersOf } from '../../scripts/workspace.mjs';

/** Loads every package under `prefix` both ways, and runs a stored task, since a store finds files of its own by name. */
export async function expectAllToWork(app, prefix) {
  app.write({
    'tasks.js': 'export const say = (text) => console.log(text);',
    'all.js': `import { createRequire } from 'node:module';
      import { ThreadPoolExecutor } from '${prefix}/core';
      import { Backlog, localStore } from '${prefix}/durable';
      const require = createRequire(import.meta.url);
      for (const name of ${JSON.stringify(membersOf('packages').map(({ name }) => `${prefix}/${name}`))}) {
        require(name);
        await import(name);
      }
      require.resolve('${prefix}/bullmq/thread');
      const backlog = new Backlog(localStore('./backlog'));
      const pool = new ThreadPoolExecutor({ tasks: new URL('./tasks.js', import.meta.url), plugins: [backlog] });
      const ran = new Promise((afterExecute) => pool.use({ afterExecute }));
      await backlog.add('say', 'stored and run');
      await ran;
      await pool.close();
      await backlog.close();`,
  });
  expect((await app.run(['all.js'])).stdout).toBe('stored and run\n');
}
