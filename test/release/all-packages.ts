import { expect } from 'vitest';
import { membersOf } from '../../scripts/workspace.mjs';

/** Loads every package under `prefix` both ways, then uses those that have parts beside their main entry. */
export async function expectAllToWork(app, prefix) {
  app.write({
    'tasks.js': `import { currentThread } from '${prefix}/core/thread';
      export const say = (text) => console.log(text);
      export const slot = () => currentThread().slot;`,
    'all.js': `import { createRequire } from 'node:module';
      import { createServer } from 'node:http';
      import { ThreadPoolExecutor } from '${prefix}/core';
      import { inlineThreads } from '${prefix}/core/testing';
      import { dashboard } from '${prefix}/dashboard';
      import { Backlog, localStore } from '${prefix}/durable';
      import Piscina from '${prefix}/piscina';
      const require = createRequire(import.meta.url);
      for (const name of ${JSON.stringify(membersOf('packages').map(({ name }) => `${prefix}/${name}`))}) {
        require(name);
        await import(name);
      }
      require.resolve('${prefix}/bullmq/thread');
      const tasks = new URL('./tasks.js', import.meta.url);
      const inline = new ThreadPoolExecutor({ tasks, threadFactory: inlineThreads() });
      console.log('slot', await inline.submit('slot'));
      await inline.close();
      const piscina = new Piscina({ filename: tasks.href, maxThreads: 1 });
      await piscina.run('from piscina', { name: 'say' });
      await piscina.close();
      const backlog = new Backlog(localStore('./backlog'));
      const pool = new ThreadPoolExecutor({ tasks, plugins: [backlog] });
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
  expect((await app.run(['all.js'])).stdout).toBe('slot 1\nfrom piscina\nstored and run\nThreadwright pools\n');
}
