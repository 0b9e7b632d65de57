import { fileURLToPath } from 'node:url';
import type { ThreadPoolOptions } from 'poolifier';
import { describeSettings, type Pool, type Setup, timeoutBySignal } from './pool.js';

type Options = Pick<
  ThreadPoolOptions,
  'enableEvents' | 'enableTasksQueue' | 'tasksQueueOptions' | 'workerChoiceStrategy'
> & {
  pool?: 'FixedClusterPool';
};

const worker = fileURLToPath(new URL('../tasks/poolifier-worker.js', import.meta.url));
const moduleWorker = fileURLToPath(new URL('../tasks/poolifier-module-worker.js', import.meta.url));

export function poolifier(settings: Options = {}): Setup {
  const { pool: kind = 'FixedThreadPool', ...options } = settings;
  return {
    library: 'poolifier',
    settings: describeSettings(settings),
    sendsAhead: !options.enableTasksQueue || options.tasksQueueOptions?.concurrency !== undefined,
    async open(threads, tasks) {
      if (kind === 'FixedClusterPool' && Number.parseInt(process.versions.node, 10) < 22) {
        throw new Error('needs Node 22.18 or later; on Node 20 its processes never answer');
      }
      const library = await import('poolifier');
      const pool = tasks
        ? new library.FixedThreadPool(threads, moduleWorker, { ...options, workerOptions: { workerData: tasks.href } })
        : new library[kind](threads, worker, options);
      const withSignal: Pool['withSignal'] = (name, input, signal) => pool.execute(input, name, signal);
      return {
        task: (name) => (input) => pool.execute(input, name),
        withSignal,
        withTimeout: timeoutBySignal(withSignal),
        withTransfer: (name, input, transfer) => pool.execute(input, name, undefined, transfer),
        close: () => pool.destroy(),
      };
    },
  };
}
