import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { AsyncPoolExecutor } from '@threadwright/core';
import { callerRunsPolicy } from '@threadwright/policies';
import { LinkedQueue, SynchronousQueue } from '@threadwright/queues';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../../../test/support/project.js';
import { watchFindings } from '../src/index.js';
import { hold, ignore, openAsyncPool, openPool, until } from './support.js';

function watching(pools, options = {}) {
  const calls = [];
  const watch = watchFindings(pools, {
    intervalMs: 20,
    onBegin: ({ code, severity }, pool) => calls.push(`${pool?.name}: ${severity} ${code}`),
    onEnd: ({ code }, pool) => calls.push(`${pool?.name}: end of ${code}`),
    ...options,
  });
  onTestFinished(() => watch.stop());
  return { watch, calls };
}

/** Resolves once the pool has been sampled for several whole diagnoses. */
async function diagnosedAgain(pool) {
  const stats = vi.spyOn(pool, 'stats');
  await until(() => stats.mock.calls.length > 100);
  stats.mockRestore();
}

const uselessMaximum = () => ({ maximumPoolSize: 8, queue: new LinkedQueue() });

test('a stall begins once, outlasts the tasks that timed out, and ends when the thread moves', async () => {
  const pool = openPool();
  const { open } = await hold(pool);
  const { watch, calls } = watching(pool);
  expect(watch.findings(pool)).toBeUndefined();
  await until(() => watch.findings(pool));
  expect(watch.findings()).toEqual([]);

  await pool.submit('echo', 1, { queueTimeoutMs: 1 }).catch(ignore);
  await until(() => calls.length > 0);
  await diagnosedAgain(pool);
  expect(calls).toEqual(['render: critical stalled']);
  expect(watch.findings(pool)).toMatchObject([{ code: 'stalled' }]);

  open();
  await until(() => calls.length > 1);
  expect(calls).toEqual(['render: critical stalled', 'render: end of stalled']);
  expect(watch.findings(pool)).toEqual([]);
});

test('it follows pools as they come and go, and tells apart two with one name', async () => {
  const { watch, calls } = watching();
  const [healthy, sick] = [openAsyncPool(), openAsyncPool(uselessMaximum())];
  await until(() => calls.length > 0);
  expect([watch.findings(healthy).length, watch.findings(sick).length]).toEqual([0, 1]);
  await sick.close();
  await until(() => calls.length > 1);
  expect(calls).toEqual(['render: warning useless-maximum', 'render: end of useless-maximum']);
});

test('a warning that turns critical is announced again', async () => {
  const pool = openAsyncPool({ queue: new SynchronousQueue(), rejectionPolicy: callerRunsPolicy() });
  const { calls } = watching([pool]);
  const burst = () => Array.from({ length: 10 }, () => pool.submit(ignore).catch(ignore));
  const stats = pool.stats.bind(pool);
  pool.stats = () => burst() && stats();
  await until(() => calls.includes('render: warning many-refusals'));
  pool.reconfigure({ rejectionPolicy: { rejected: ignore } });
  await until(() => calls.includes('render: critical many-refusals'));
  expect(calls).not.toContain('render: end of many-refusals');
});

test('a listener that fails is printed, and the watch goes on until it is stopped', async () => {
  const printed = vi.spyOn(console, 'error').mockImplementation(ignore);
  onTestFinished(() => printed.mockRestore());
  const pool = openAsyncPool(uselessMaximum());
  const stopped = watching(pool);
  stopped.watch.stop();
  const { calls } = watching(pool, { onBegin: () => Promise.reject(new Error('no pager')) });
  await until(() => printed.mock.calls.length > 0);
  expect(printed.mock.calls[0][1].message).toBe('no pager');
  pool.reconfigure({ maximumPoolSize: 1 });
  await until(() => calls.includes('render: end of useless-maximum'));
  expect(stopped.calls).toEqual([]);
});

test('it keeps no forgotten pool alive', async () => {
  setFlagsFromString('--expose-gc');
  const { calls } = watching();
  const forget = async () => {
    const pool = new AsyncPoolExecutor({ name: 'lost', corePoolSize: 1, ...uselessMaximum() });
    await until(() => calls.length > 0 && pool.name);
    return new WeakRef(pool);
  };
  const reference = await forget();
  await until(() => runInNewContext('gc')() ?? reference.deref() === undefined);
  await until(() => calls.includes('undefined: end of useless-maximum'));
});

test('it does not keep the process alive', async () => {
  const main = "import { watchFindings } from '@threadwright/doctor'; watchFindings(); console.log('watching');";
  expect((await project({ 'main.js': main }).run(['main.js'])).stdout).toBe('watching\n');
});

test('wrong arguments are refused at once', () => {
  expect(() => watchFindings([{}])).toThrow('pool must be a Threadwright executor');
  expect(() => watchFindings(undefined, { onBegin: true })).toThrow('onBegin must be a function');
});
