import { expect, test } from 'vitest';
import { membersOf } from '../scripts/workspace.mjs';
import { project } from './support/project.js';

const LOADERS = `import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
const loaders = { import: (name) => import(name), require: createRequire(import.meta.url) };`;

test.each(membersOf('packages'))('$name has the same exports by import and by require', async ({ manifest }) => {
  const main = `${LOADERS}
    const required = loaders.require('${manifest.name}');
    const exported = await loaders.import('${manifest.name}');
    const imported = Object.keys(exported).filter((name) => exported[name] !== required || name in required);
    // Where the exports are a class, its static members are not enumerable.
    const names = new Set([...Object.keys(required), ...imported.filter((name) => name in required)]);
    console.log(JSON.stringify([imported.sort(), [...names].sort()]));`;
  const [imported, required] = JSON.parse((await project({ 'main.js': main }).run(['main.js'])).stdout);
  expect(imported).not.toEqual([]);
  expect(required).toEqual(imported);
});

test.each([
  ['import', 'require'],
  ['require', 'import'],
])('a pool loaded by %s works with everything else loaded by %s', async (own, other) => {
  const app = project({
    'tasks.cjs': `const { TimeoutError } = require('@threadwright/core');
      class Declined extends Error {}
      exports.double = (number) => 2 * number;
      exports.late = () => { throw new TimeoutError(); };
      exports.decline = () => { throw new Declined('no'); };
      exports.exit = () => process.exit(3);
      exports.wait = (_, { signal }) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));`,
    'main.js': `${LOADERS}
      const own = await loaders.${own}('@threadwright/core');
      const load = (name) => loaders.${other}('@threadwright/' + name);
      const [core, queues, policies, { childProcesses }, { CompletableFuture }, durable] =
        await Promise.all(['core', 'queues', 'policies', 'process', 'future', 'durable'].map(load));
      assert.notEqual(own.ThreadPoolExecutor, core.ThreadPoolExecutor);
      const tasks = new URL('./tasks.cjs', import.meta.url);
      class Declined extends Error {}
      core.registerErrorClass(Declined);

      for (const threadFactory of [core.workerThreads(), childProcesses()]) {
        const ended = [];
        const pool = new own.ThreadPoolExecutor({
          tasks,
          threadFactory,
          corePoolSize: 1,
          queue: new queues.PriorityQueue({ capacity: 1 }),
          rejectionPolicy: policies.abortPolicy(),
          plugins: [{ afterExecute: (task) => void ended.push(task.name) }],
        });
        assert.ok([...core.livePools()].includes(pool));
        assert.equal(await CompletableFuture.from(pool.submit('double', 21)), 42);
        await assert.rejects(pool.submit('late'), core.TimeoutError);
        await assert.rejects(pool.submit('decline'), Declined);
        const running = pool.submit('wait');
        const queued = pool.submit('double', 1);
        await assert.rejects(pool.submit('double', 2), core.RejectedExecutionError);
        running.cancel();
        await assert.rejects(running, (error) => error instanceof core.CancellationError && !(error instanceof core.TimeoutError));
        assert.equal(await queued, 2);
        await assert.rejects(pool.submit('exit'), core.ThreadCrashError);
        await pool.close();
        assert.deepEqual(ended.slice(0, 3), ['double', 'late', 'decline']);
      }

      const backlog = new durable.Backlog(durable.localStore('./backlog'));
      const fed = new own.ThreadPoolExecutor({ tasks, plugins: [backlog] });
      const ran = new Promise((resolve) => fed.use({ afterExecute: (task) => resolve(task.name) }));
      await backlog.add('double', 4);
      assert.equal(await ran, 'double');
      await fed.close();
      assert.equal(await backlog.size(), 0);
      await backlog.close();
      console.log('done');`,
  });
  expect(await app.run(['main.js'])).toEqual({ stdout: 'done\n', stderr: '' });
});
