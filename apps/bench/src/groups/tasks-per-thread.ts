import type { Group, Row } from '../harness/row.js';
import { steadyLoad } from '../measure/steady-load.js';
import { piscina, tinypool } from '../pools/piscina.js';
import { threadwright } from '../pools/threadwright.js';
import type { Pair } from '../tasks/tasks.js';
import { addingWith, among, type Measure, pairs, submitting, tiny } from './workloads.js';

const TASKS_PER_THREAD = 16;
const SHORT_MICROS = 200;
const LONG_MICROS = 20_000;

const concurrentTasksPerWorker = TASKS_PER_THREAD;
const setups = [
  threadwright(async () => ({ tasksPerThread: TASKS_PER_THREAD })),
  ...(['sync', 'async', 'disabled'] as const).map((atomics) =>
    piscina({ recordTiming: false, concurrentTasksPerWorker, atomics }),
  ),
  ...[true, false].map((useAtomics) => tinypool({ concurrentTasksPerWorker, useAtomics })),
];

const mixed: Measure = (pool, trial) => {
  const submit = pool.task('addAfterWait');
  const bytes = trial.hashBytes[SHORT_MICROS];
  return addingWith(() => (pair) => submit({ ...pair, bytes }))(pool, trial);
};

/** The long tasks are too few to be the 99th percentile themselves, so it shows the tasks that they hold up. */
const amongLongTasks: Measure = async (pool, { durationMs, hashBytes }) => {
  const task = pool.task('addAfterWait');
  const submit = (pair: unknown) =>
    task((pair as Pair).a % 200 === 199 ? { ...(pair as Pair), bytes: hashBytes[LONG_MICROS] } : pair);
  await steadyLoad(submit, pairs(), 2 * durationMs);
  return steadyLoad(submit, pairs(), 5 * durationMs);
};

function row(id: string, title: string, measure: Measure): Row {
  const usualBest = `tinypool (concurrentTasksPerWorker: ${TASKS_PER_THREAD}, useAtomics: true)`;
  return { ...among(setups, id, title, measure), usualBest };
}

export const tasksPerThread: Group = {
  id: 'tasks-per-thread',
  title: `Up to ${TASKS_PER_THREAD} tasks at once on each thread`,
  rows: [
    row('awaiting', 'awaits a turn of the event loop (256)', submitting({ ...tiny, task: 'addAfterTurn' })),
    { ...row('mixed', 'waits 2 ms, then 200 µs of CPU (256)', mixed), cpuMicros: SHORT_MICROS },
    {
      ...row('long-tasks', '1,000 a second wait 2 ms; one in 200 then computes for 20 ms', amongLongTasks),
      cpuMicros: LONG_MICROS,
      metrics: [{ key: 'p99', unit: 'µs at p99', better: 'lower' }],
    },
  ],
};
