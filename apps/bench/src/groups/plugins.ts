import type { Plugin } from '@threadwright/core';
import { type Group, nameOf, type Row, THREADWRIGHT } from '../harness/row.js';
import { checkDeeply } from '../measure/cases.js';
import { threadwright } from '../pools/threadwright.js';
import { besidePlainPeers, contender, submitting, tiny } from './workloads.js';

/** A plugin at work, and a check that it saw the tasks: one that is silently off would cost nothing. */
export interface Installed {
  readonly plugin: Plugin;
  verify(completedTaskCount: number): void | Promise<void>;
}

const bare = { ...contender(threadwright(), submitting(tiny)), settings: 'no plugin' };

function pluginRow(id: string, title: string, install: () => Promise<Installed>): Row {
  const own = contender(threadwright(), async (pool, trial) => {
    const before = pool.executor.stats().completedTaskCount;
    const { plugin, verify } = await install();
    pool.executor.use(plugin);
    const figures = await submitting(tiny)(pool, trial);
    await verify(pool.executor.stats().completedTaskCount - before);
    return figures;
  });
  const row = besidePlainPeers(id, title, own);
  return {
    ...row,
    contenders: [bare, ...row.contenders],
    remark(medianOf) {
      const [attached, without] = [medianOf(THREADWRIGHT), medianOf(nameOf(bare))];
      if (!attached || !without) return undefined;
      return `adds ${(1e6 / attached.perSecond! - 1e6 / without.perSecond!).toFixed(2)} µs a task`;
    },
  };
}

async function countingHooks(): Promise<Installed> {
  const calls = { before: 0, after: 0 };
  return {
    plugin: { beforeExecute: () => void calls.before++, afterExecute: () => void calls.after++ },
    verify: (tasks) => checkDeeply(calls, { before: tasks, after: tasks }),
  };
}

export const plugins: Group = {
  id: 'plugins',
  title: 'Plugins, with tiny tasks; peers run with none',
  rows: [pluginRow('plugin-hooks', 'beforeExecute and afterExecute', countingHooks)],
};
