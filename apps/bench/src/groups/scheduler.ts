import type { Figures, Group, Metric, Row, Trial } from '../harness/row.js';
import { check } from '../measure/cases.js';
import { liveMemory } from '../measure/memory.js';
import { PER_SECOND, timeSubmissions } from '../measure/throughput.js';
import { peers } from '../pools/peers.js';
import { piscina } from '../pools/piscina.js';
import type { Pool, Submit, TaskName } from '../pools/pool.js';
import { type ThreadwrightPool, threadwright } from '../pools/threadwright.js';
import { contender, pairs } from './workloads.js';

type Delayed = Promise<unknown> & { cancel(): unknown };
type Schedule = (input: unknown, delayMs: number) => Delayed;

const HOUR_MS = 3_600_000;
const MILLION = 1_000_000;
const IN_FLIGHT = 4096;

async function withScheduler({ executor }: ThreadwrightPool, task: TaskName): Promise<Schedule> {
  const scheduler = new (await import('@threadwright/scheduler')).Scheduler(executor);
  return (input, delayMs) => scheduler.schedule(task as Exclude<TaskName, 'count'>, input as never, { delayMs });
}

/** The least that gives a result and a way to cancel. Unlike the scheduler, it does not copy the input first. */
function withTimeouts(pool: Pool, task: TaskName): Schedule {
  const submit = pool.task(task);
  return (input, delayMs) => {
    let cancel!: () => void;
    const result = new Promise((resolve, reject) => {
      const timer = setTimeout(() => submit(input).then(resolve, reject), delayMs);
      cancel = () => {
        clearTimeout(timer);
        result.catch(() => {});
        reject(new Error('The task was cancelled'));
      };
    }) as Delayed;
    result.cancel = cancel;
    return result;
  };
}

function row(
  id: string,
  title: string,
  task: TaskName,
  metrics: Metric[],
  measure: (schedule: Schedule, trial: Trial) => Promise<Figures>,
  setups = peers.filter(({ library }) => library === 'piscina'),
): Row {
  const own = contender(threadwright(), async (pool, trial) => measure(await withScheduler(pool, task), trial));
  const others = setups.map((setup) => contender(setup, (pool, trial) => measure(withTimeouts(pool, task), trial)));
  return { id, title, metrics, contenders: [own, ...others] };
}

function dueSoon(schedule: Schedule, trial: Trial): Promise<Figures> {
  return timeSubmissions(trial, ((pair) => schedule(pair, 1)) as Submit, pairs(), IN_FLIGHT);
}

/** One task at a time, from a cold start: how long after its due time the result is in. */
async function lateness(schedule: Schedule, { durationMs }: Trial): Promise<Figures> {
  const delayMs = 2;
  const micros: number[] = [];
  for (const end = performance.now() + durationMs; performance.now() < end; ) {
    const dueAt = performance.now() + delayMs;
    check(await schedule(micros.length, delayMs), micros.length);
    // A timer that fires early is as far off as one that fires late.
    micros.push(Math.abs(performance.now() - dueAt) * 1000);
  }
  return { first: micros[0]!, median: micros.sort((a, b) => a - b)[micros.length >> 1]! };
}

/** Schedules a million tasks over an hour, in no order, and cancels them all. The process is cold. */
async function pending(schedule: Schedule): Promise<Figures> {
  const tasks = new Array<Delayed>(MILLION);
  const before = liveMemory().heapUsed;
  const scheduling = performance.now();
  for (let id = 0; id < MILLION; id++) tasks[id] = schedule(id, HOUR_MS + ((id * 7919) % HOUR_MS));
  const scheduleMs = performance.now() - scheduling;
  const bytes = (liveMemory().heapUsed - before) / MILLION;
  const cancelling = performance.now();
  for (const task of tasks) task.cancel();
  const cancelMs = performance.now() - cancelling;
  check((await Promise.allSettled(tasks.slice(-1)))[0]!.status, 'rejected');
  return { schedule: (scheduleMs * 1000) / MILLION, cancel: (cancelMs * 1000) / MILLION, bytes };
}

const lower = (key: string, unit: string): Metric => ({ key, unit, better: 'lower' });

export const scheduler: Group = {
  id: 'scheduler',
  title: 'Delayed tasks, beside setTimeout with piscina',
  rows: [
    row('delayed', 'tiny tasks, each due in 1 ms (4,096)', 'add', [PER_SECOND], dueSoon),
    row(
      'delayed-lateness',
      'from the due time to the result',
      'echo',
      [lower('median', 'µs, median'), lower('first', 'µs, first task')],
      lateness,
    ),
    row(
      'delayed-1m',
      '1,000,000 pending',
      'echo',
      [lower('schedule', 'µs to schedule'), lower('cancel', 'µs to cancel'), lower('bytes', 'bytes a task')],
      pending,
      [piscina()],
    ),
  ],
};
