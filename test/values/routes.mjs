import { ThreadPoolExecutor, workerThreads } from '@threadwright/core';
import { Backlog, localStore } from '@threadwright/durable';
import { childProcesses } from '@threadwright/process';

/** Opens a pool of one thread. Each route takes a value to a task, and gives what the task sent back. */
export function openRoutes(factoryName) {
  const backlog = new Backlog(localStore('store'), { maxAttempts: 1 });
  let onKept;
  const watcher = { name: 'watcher', afterExecute: (task, end) => void (task.name === 'keep' && onKept(end)) };
  const pool = new ThreadPoolExecutor({
    tasks: new URL('./tasks.mjs', import.meta.url),
    threadFactory: { workerThreads, childProcesses }[factoryName](),
    corePoolSize: 1,
    plugins: [backlog, watcher],
  });
  const routes = {
    submit: (value) => pool.submit('answer', value),
    broadcast: async (value) => (await pool.broadcast('answer', value))[0],
    async stream(value) {
      const answers = [];
      for await (const answer of pool.stream('yieldAnswer', value)) answers.push(answer);
      return answers[0];
    },
    async backlog(value) {
      const kept = new Promise((resolve) => (onKept = resolve));
      await backlog.add('keep', value);
      await kept;
      return pool.submit('kept');
    },
  };
  return { pool, routes, close: () => pool.shutdownGracefully() };
}
