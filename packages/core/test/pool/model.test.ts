import { ArrayQueue, PriorityQueue, SynchronousQueue } from '@threadwright/queues';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CancellationError } from '../../src/errors.js';
import { Task } from '../../src/pool/task.js';
import { fakePool } from './fakes.js';

const STATES = ['running', 'shutdown', 'stop', 'tidying', 'terminated'];

function stack(capacity) {
  const items = [];
  return {
    capacity,
    get size() {
      return items.length;
    },
    offer: (item) => items.push(item) > 0,
    poll: () => items.pop(),
    remove: (item) => items.includes(item) && items.splice(items.indexOf(item), 1).length > 0,
  };
}

const queues = {
  array: (capacity) => new ArrayQueue(capacity),
  priority: (capacity) => new PriorityQueue({ capacity }),
  synchronous: () => new SynchronousQueue(),
  stack,
};
const policies = {
  abort: undefined,
  discard: { rejected() {} },
  evict: { rejected: (rejection) => rejection.reason === 'saturated' && rejection.evictOldest() && rejection.retry() },
  caller: { rejected: (rejection) => rejection.runOnCaller({}) },
  defer: { rejected: (rejection) => rejection.defer(Promise.resolve(new Error('stored'))) },
};

const sometimes = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, arbitrary);
const event = (type, weight, fields = {}) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), pick: fc.nat(20), ...fields }),
});
const userEvents = [
  event('submit', 60, {
    waits: fc.boolean(),
    bytes: fc.nat(60),
    uncopyable: fc.nat(15).map((roll) => roll === 7),
    priority: fc.nat(2),
    timeoutMs: sometimes(fc.integer({ min: 5, max: 80 })),
    queueTimeoutMs: sometimes(fc.nat(80)),
  }),
  event('cancel', 10, { force: fc.boolean() }),
  event('resize', 6, { core: fc.nat(3), extra: fc.nat(2) }),
  event('prestart', 2),
  event('shutdown', 1),
  event('shutdownNow', 1),
];
const threadEvents = [
  event('becomeReady', 30),
  event('claim', 60),
  event('finish', 40),
  event('throw', 6),
  event('leave', 12),
  event('crash', 4),
  event('wearOut', 2),
  event('collect', 20),
  event('tick', 14),
  event('microtasks', 4),
];

const scenario = fc.record({
  core: fc.nat(3),
  extra: fc.nat(2),
  capacity: fc.integer({ min: 1, max: 6 }),
  queue: fc.constantFrom(...Object.keys(queues)),
  policy: fc.constantFrom(...Object.keys(policies)),
  growth: fc.constantFrom('queue-first', 'eager'),
  allowCoreThreadTimeOut: fc.boolean(),
  rescues: fc.boolean(),
  events: fc.array(fc.oneof(...userEvents, ...threadEvents), { maxLength: 200, size: 'max' }),
  /** Played from inside hooks, one for each call. */
  reentries: fc.array(sometimes(fc.oneof(...userEvents)), { maxLength: 60 }),
});

async function play({
  core,
  extra,
  capacity,
  queue,
  policy,
  growth,
  allowCoreThreadTimeOut,
  rescues,
  events,
  reentries,
}) {
  const { pool, clock, crew, uncaught } = fakePool({
    corePoolSize: core,
    maximumPoolSize: Math.max(1, core + extra),
    queue: queues[queue](capacity),
    rejectionPolicy: policies[policy],
    growth,
    allowCoreThreadTimeOut,
    keepAliveMs: 50,
    interruptGraceMs: 30,
    maxQueuedBytes: 150,
  });
  const ledger = new Map();
  const returned = new Set();
  const calls = { onShutdown: 0, terminated: 0 };
  const pending = [...reentries];
  const reenter = () => {
    const next = pending.shift();
    if (next !== undefined) apply(next);
  };
  pool.hooks.attach({
    onSubmit: reenter,
    onRejected: reenter,
    onThreadStart: reenter,
    onThreadExit: reenter,
    afterExecute(task) {
      ledger.get(task).ended++;
      reenter();
    },
    rescue: rescues
      ? (task, { readInput }) => (readInput() && task.id % 2 ? Promise.resolve(new Error('stored')) : undefined)
      : undefined,
    onShutdown() {
      calls.onShutdown++;
      reenter();
    },
    terminated() {
      calls.terminated++;
    },
  });

  function submit({ waits, bytes, uncopyable, priority, timeoutMs, queueTimeoutMs }) {
    const entry = { told: [], ended: 0, late: pool.lifecycle.stateName !== 'running' };
    const task = new Task(pool, { bytes, uncopyable, entry });
    ledger.set(task, entry);
    task.resolve = (value) => entry.told.push({ value });
    task.reject = (error) => entry.told.push({ error });
    pool.admission[waits ? 'submitWhenReady' : 'submit'](task, { priority, timeoutMs, queueTimeoutMs });
  }

  function apply({ type, pick, ...fields }) {
    const thread = [...crew.threads.values()][pick % crew.threads.size];
    const task = [...ledger.keys()].at(-1 - (pick % Math.min(8, ledger.size)));
    if (type === 'submit') submit(fields);
    else if (type === 'cancel') task && pool.outcomes.abort(task, 'cancelled', new CancellationError(), fields.force);
    else if (type === 'resize')
      pool.reconfigure({ corePoolSize: fields.core, maximumPoolSize: Math.max(1, fields.core + fields.extra) });
    else if (type === 'prestart') pool.prestart().catch(() => {});
    else if (type === 'shutdown') pool.lifecycle.shutdown();
    else if (type === 'shutdownNow')
      for (const { input } of pool.lifecycle.shutdownNow().unstarted) returned.add(input.entry);
    else if (type === 'collect') crew.collect();
    else if (type === 'tick') clock.advance(pick * 3);
    else if (thread === undefined) return;
    else if (type === 'throw') crew.finish(thread, 'threw');
    else if (type === 'crash') crew.exit(thread, 1);
    else if (type === 'wearOut') thread.ready && pool.roster.threadWornOut(thread.worker);
    else crew[type](thread);
  }

  let state = 0;
  function checkInvariants() {
    const stats = pool.snapshot();
    const now = STATES.indexOf(pool.lifecycle.stateName);
    if (now < state) throw new Error('The state went back');
    state = now;
    if (stats.queueSize > 0 && stats.poolSize === 0 && crew.claims.size < pool.workload.size)
      throw new Error('Queued work has no thread');
    if (pool.workload.queue.size > 0 && pool.workload.published.size < stats.poolSize)
      throw new Error('A thread idles beside a queued task');
    if (pool.workload.published.size !== crew.open.length + crew.claims.size)
      throw new Error('The crew and the pool disagree');
    if (pool.admission.waiting.size > 0 && stats.activeCount < stats.poolSize)
      throw new Error('A thread idles beside a waiting task');
    if (now >= STATES.indexOf('stop') && crew.open.length > 0)
      throw new Error('A task can still start after shutdownNow');
    if (now >= STATES.indexOf('tidying') && crew.threads.size > 0) throw new Error('A thread outlives the pool');
    for (const thread of crew.threads.values()) {
      const overdue = clock.time - thread.startedAt > thread.task?.extras?.timeoutMs + 2;
      if (overdue && !thread.task.interrupted) throw new Error('A task runs on past its timeout');
    }
  }

  for (const next of events) {
    if (next.type === 'microtasks') await new Promise(setImmediate);
    else apply(next);
    checkInvariants();
  }

  pool.lifecycle.shutdown();
  for (let round = 0; round < 500 && pool.lifecycle.stateName !== 'terminated'; round++) {
    for (const thread of [...crew.threads.values()])
      for (const step of ['becomeReady', 'claim', 'finish', 'leave']) crew[step](thread);
    crew.collect();
    clock.advance(10);
    checkInvariants();
    if (crew.threads.size === 0) await new Promise(setImmediate);
  }
  await new Promise(setImmediate);

  expect(pool.lifecycle.stateName).toBe('terminated');
  expect(calls).toEqual({ onShutdown: 1, terminated: 1 });
  expect(new Set(crew.begun).size).toBe(crew.begun.length);
  expect(crew.prepared.size).toBe(0);
  expect([...clock.timers].filter((timer) => timer.keepsProcessAlive)).toEqual([]);
  expect(
    uncaught.filter(({ origin, error }) => origin.hook !== undefined && error.name !== 'RejectedExecutionError'),
  ).toEqual([]);
  for (const [task, entry] of ledger) {
    const ran = crew.begun.includes(task);
    expect(entry.told, `task ${task.id} is told once`).toHaveLength(1);
    if (!entry.late) expect(entry.ended, `task ${task.id} ends once`).toBe(1);
    if ('value' in entry.told[0]) expect([ran, entry.told[0].value]).toEqual([true, task.id]);
    if (entry.late || returned.has(entry)) expect(ran, `task ${task.id} must not run`).toBe(false);
  }
}

test('in any order of events, each task runs at most once and ends once, and the pool terminates', async () => {
  const { MODEL_SEED = 20270104, MODEL_RUNS = 1500 } = process.env;
  await fc.assert(fc.asyncProperty(scenario, play), { seed: Number(MODEL_SEED), numRuns: Number(MODEL_RUNS) });
}, 600_000);
