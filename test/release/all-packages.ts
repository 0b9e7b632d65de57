import { expect } from 'vitest';
import { membersOf } from '../../scripts/workspace.mjs';

/** Loads every package under `prefix` both ways, then uses a store and the dashboard, which have parts beside their code. */
export async function expectAllToWork(app, prefix) {
  app.write({
    'tasks.js': 'export const say = (text) => console.log(text);',
    'all.js': `import { createRequire } from 'node:module';
      import { createServer } from 'node:http';
      import { ThreadPoolExecutor } from '${prefix}/core';
      import { dashboard } from '${prefix}/dashboard';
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
      await backlog.close();
      const server = createServer(dashboard().handler).listen(0, '127.0.0.1', async () => {
        const page = await fetch('http://127.0.0.1:' + server.address().port);
        console.log((await page.text()).match(/<title>(.*?)</)[1]);
        server.close();
      });`,
  });
  expect((await app.run(['all.js'])).stdout).toBe('stored and run\nThreadwright pools\n');
}
