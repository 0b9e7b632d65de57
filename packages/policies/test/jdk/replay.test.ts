import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { setEnvironmentData } from 'node:worker_threads';
import { AsyncPoolExecutor, ThreadPoolExecutor } from '@threadwright/core';
import { abortPolicy, callerRunsPolicy, discardOldestPolicy, discardPolicy } from '@threadwright/policies';
import { ArrayQueue, LinkedQueue, PriorityQueue, SynchronousQueue } from '@threadwright/queues';
import { describe, expect, test } from 'vitest';
import * as tasks from './gated.mjs';

const HOUR_MS = 3_600_000;
const traces = readFileSync(process.env.JDK_TRACES ?? new URL('./traces.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const queues = {
  array: (capacity) => new ArrayQueue(capacity),
  linked: (capacity) => new LinkedQueue(capacity ?? Infinity),
  synchronous: () => new SynchronousQueue(),
  priority: () => new PriorityQueue(),
};
const policies = {
  abort: abortPolicy,
  callerRuns: () => callerRunsPolicy(tasks),
  discard: discardPolicy,
  discardOldest: discardOldestPolicy,
};

function onThreads(options, gates, gatesKey) {
  setEnvironmentData(gatesKey, gates);
  const pool = new ThreadPoolExecutor({ ...options, tasks: new URL('./gated.mjs', import.meta.url) });
  return {
    pool,
    submit: (id, priority) => pool.submit('gated', { id, gatesKey }, { priority }),
    release(id) {
      Atomics.store(gates, id, tasks.RELEASED);
      Atomics.notify(gates, id);
    },
  };
}

function onClosures(options, gates) {
  const pool = new AsyncPoolExecutor(options);
  const releases = new Map();
  async function gated(id, context) {
    gates[id] = context.threadName === 'caller' ? tasks.RAN_ON_CALLER : tasks.RUNNING;
    if (gates[id] === tasks.RAN_ON_CALLER) return id;
    await new Promise((resolve) => {
      releases.set(id, resolve);
      context.signal.addEventListener('abort', resolve);
    });
    gates[id] = tasks.ENDED;
    return id;
  }
  return {
    pool,
    submit: (id, priority) =>
      pool.submit(
        Object.assign((context) => gated(id, context), { id }),
        { priority },
      ),
    release: (id) => releases.get(id)(),
  };
}

/** Waits until `read` gives `expected`, and fails with the difference if it never does. */
async function reach(read, expected, label) {
  const deadline = Date.now() + 30_000;
  while (!isDeepStrictEqual(read(), expected) && Date.now() < deadline) await sleep(1);
  expect(read(), label).toEqual(expected);
}

async function replay(trace, makeDriver) {
  const gates = new Int32Array(new SharedArrayBuffer(4 * (trace.steps.length + 1)));
  const uncaught = [];
  const { pool, submit, release } = makeDriver(
    {
      corePoolSize: trace.corePoolSize,
      maximumPoolSize: trace.maximumPoolSize,
      allowCoreThreadTimeOut: trace.allowCoreThreadTimeOut,
      keepAliveMs: HOUR_MS,
      queue: queues[trace.queue](trace.capacity),
      rejectionPolicy: policies[trace.policy](),
      onUncaughtError: (error) => uncaught.push(error),
    },
    gates,
    `gates-${trace.seed}`,
  );
  const futures = new Map();
  const refused = [];
  const observe = () => {
    const { poolSize, activeCount, queueSize, largestPoolSize, completedTaskCount, rejectedCount } = pool.stats();
    const running = [...futures.keys()].filter((id) => Atomics.load(gates, id) === tasks.RUNNING);
    const state = pool.state === 'stop' ? 'shutdown' : pool.state;
    return { state, poolSize, activeCount, queueSize, largestPoolSize, completedTaskCount, rejectedCount, running };
  };
  const outcomeOf = (id) => {
    if (refused.includes(id)) return futures.get(id).quiet ? 'discarded' : 'rejected';
    return { [tasks.WAITING]: 'queued', [tasks.RUNNING]: 'started', [tasks.RAN_ON_CALLER]: 'ranOnCaller' }[gates[id]];
  };

  try {
    for (const [index, step] of trace.steps.entries()) {
      const label = `step ${index}: ${JSON.stringify(step)}`;
      const refusedBefore = refused.length;
      if (step.op === 'submit') {
        futures.set(step.id, submit(step.id, step.priority));
        futures.get(step.id).catch((error) => error.name === 'RejectedExecutionError' && refused.push(step.id));
      } else if (step.op === 'finish') {
        release(step.id);
        expect(await futures.get(step.id), label).toBe(step.id);
      } else if (step.op === 'cancel') expect(futures.get(step.id).cancel(), label).toBe(true);
      else if (step.op === 'setCore') pool.reconfigure({ corePoolSize: step.value });
      else if (step.op === 'setMax') pool.reconfigure({ maximumPoolSize: step.value });
      else if (step.op === 'prestart') await pool.prestartAllCoreThreads();
      else if (step.op === 'shutdown') pool.shutdown();
      else if (step.op === 'shutdownNow')
        expect(
          pool.shutdownNow().map(({ input }) => input.id),
          label,
        ).toEqual(step.unstarted);
      else {
        expect(step.op).toBe('expire');
        pool.reconfigure({ keepAliveMs: 1 });
        // Time for a thread that should stay to be retired by mistake.
        await sleep(10);
      }
      await Promise.resolve();
      await reach(observe, step.after, label);
      if (step.op === 'expire') pool.reconfigure({ keepAliveMs: HOUR_MS });
      if (step.op !== 'submit') continue;

      // After shutdown the JDK's CallerRunsPolicy drops a task in silence. Here it is refused.
      const outcome = trace.policy === 'callerRuns' && step.outcome === 'discarded' ? 'rejected' : step.outcome;
      expect(outcomeOf(step.id), label).toBe(outcome);
      expect(
        refused.slice(refusedBefore).find((id) => id !== step.id),
        label,
      ).toBe(step.evicted);
    }
  } finally {
    pool.shutdownNow();
    await pool.close();
  }
  await Promise.allSettled(futures.values());
  expect(uncaught).toEqual([]);
  return refused;
}

describe.each([
  ['ThreadPoolExecutor', onThreads],
  ['AsyncPoolExecutor', onClosures],
])('%s does what the JDK does', (_name, makeDriver) => {
  test.concurrent.each(traces.map((trace) => [trace.seed, trace]))('trace %i', async (seed, trace) => {
    const refused = await replay(trace, makeDriver);
    if (seed === 0) expect(refused).toEqual([16, 17, 18, 19, 20]);
  });
});
