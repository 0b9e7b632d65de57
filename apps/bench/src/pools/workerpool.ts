import { fileURLToPath } from 'node:url';
import { describeSettings, type Setup } from './pool.js';

const worker = fileURLToPath(new URL('../tasks/workerpool-worker.js', import.meta.url));
const moduleWorker = fileURLToPath(new URL('../tasks/workerpool-module-worker.js', import.meta.url));

export function workerpool(options: { workerType?: 'process' } = {}): Setup {
  return {
    library: 'workerpool',
    settings: describeSettings(options),
    async open(threads, tasks) {
      const library = (await import('workerpool')).default;
      const fixed = { minWorkers: threads, maxWorkers: threads, ...options };
      const pool = tasks
        ? library.pool(moduleWorker, { ...fixed, workerThreadOpts: { workerData: tasks.href } })
        : library.pool(worker, fixed);
      return {
        task: (name) => (input) => pool.exec(name, [input]),
        withSignal(name, input, signal) {
          const result = pool.exec(name, [input]);
          signal.addEventListener('abort', () => result.cancel());
          return result;
        },
        withTimeout: (name, input, timeoutMs) => pool.exec(name, [input]).timeout(timeoutMs),
        withTransfer: (name, input, transfer) => pool.exec(name, [input], { transfer }),
        close: () => pool.terminate(),
      };
    },
  };
}
