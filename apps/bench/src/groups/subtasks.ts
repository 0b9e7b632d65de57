import type { Group, Row } from '../harness/row.js';
import { check } from '../measure/cases.js';
import { batches, PER_SECOND, throughput } from '../measure/throughput.js';
import { threadwright } from '../pools/threadwright.js';
import { contender } from './workloads.js';

const LEAVES = 1024;

/** One root task at a time. No peer has subtasks. */
function tree(id: string, title: string, parts: number): Row {
  const subtaskCount = (parts * (LEAVES - 1)) / (parts - 1);
  const own = contender(threadwright(), (pool, trial) => {
    const submit = pool.task('sumRange');
    const oneTree = async () => {
      check(await submit({ start: 0, length: LEAVES, parts }), (LEAVES * (LEAVES - 1)) / 2);
      return subtaskCount;
    };
    return throughput(trial, batches(oneTree));
  });
  return { id, title, metrics: [{ ...PER_SECOND, unit: 'subtasks/s' }], contenders: [own] };
}

export const subtasks: Group = {
  id: 'subtasks',
  title: 'Subtasks that add up 1,024 numbers',
  rows: [
    tree('subtasks-deep', 'each task forks two, ten deep', 2),
    tree('subtasks-flat', 'one task forks all', LEAVES),
  ],
};
