import { readFileSync } from 'node:fs';
import { AsyncPoolExecutor, RejectedExecutionError } from '@threadwright/core';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Scheduler } from '../../src/index.js';
import { advance, useFakeClock } from '../support.js';

const TICK_MS = 1000;
const traces = readFileSync(process.env.JDK_SCHEDULES ?? new URL('./traces.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

beforeEach(useFakeClock);
afterEach(() => vi.useRealTimers());

/** The tick of the first event at which the scheduler departs from the JDK on purpose. README.md lists the three. */
function departureIn({ threads, steps, runs }) {
  const jobs = steps.filter((step) => 'interval' in step && step.result);
  const departs = (run) => {
    const { op, interval, throwsOnRun } = jobs[run.job];
    if (op === 'delayed' || run.interrupted) return false;
    if (runs.filter(({ job }) => job === run.job).indexOf(run) === throwsOnRun) return true;
    if (op !== 'fixedRate') return false;
    const isOverdue = run.end > run.due + interval;
    return run.start >= run.due + interval || (isOverdue && threads === 1 && jobs.length > 1);
  };
  return Math.min(...runs.filter(departs).map(({ end }) => end));
}

async function replay({ threads, steps }) {
  const pool = new AsyncPoolExecutor({ maximumPoolSize: threads, onUncaughtError() {} });
  const scheduler = new Scheduler(pool);
  const origin = performance.now();
  const tick = () => Math.round((2 * (performance.now() - origin)) / TICK_MS) / 2;
  const seen = { steps: [], runs: [], terminatedAt: undefined };
  const [closures, handles] = [[], []];
  scheduler.awaitTermination().then(() => {
    seen.terminatedAt = tick();
  });

  function closureFor({ job, durations, throwsOnRun }) {
    let count = 0;
    return async ({ signal }) => {
      const start = tick();
      await new Promise((resolve) => {
        setTimeout(resolve, durations[count % durations.length] * TICK_MS);
        signal.addEventListener('abort', resolve);
      });
      seen.runs.push({ job, start, end: tick(), interrupted: signal.aborted });
      if (count++ === throwsOnRun && !signal.aborted) throw new Error('planned');
    };
  }

  async function schedule(step) {
    const closure = closureFor(step);
    const [initialDelayMs, everyMs] = [step.delay * TICK_MS, step.interval * TICK_MS];
    let handle: unknown;
    try {
      if (step.op === 'fixedRate')
        handle = scheduler.scheduleAtFixedRate(closure, { initialDelayMs, periodMs: everyMs });
      else if (step.op === 'fixedDelay')
        handle = scheduler.scheduleWithFixedDelay(closure, { initialDelayMs, delayMs: everyMs });
      else {
        handle = scheduler.schedule(closure, { delayMs: initialDelayMs });
        await Promise.race([handle, undefined]);
      }
    } catch (error) {
      expect(error).toBeInstanceOf(RejectedExecutionError);
      return false;
    }
    closures.push(closure);
    handles.push(handle);
    return true;
  }

  const operations = {
    cancel: ({ job }) => handles[job].cancel(),
    shutdown: () => scheduler.shutdown(),
    shutdownNow: () =>
      scheduler
        .shutdownNow()
        .map(({ input }) => closures.indexOf(input))
        .sort(),
  };
  for (const step of steps) {
    while (tick() < step.at) {
      await advance(origin + (tick() + 0.5) * TICK_MS - performance.now());
      // The fake clock takes 1 ms over an immediate that a timer sets, so some runs are that much late.
      if (tick() % 1 === 0) await advance(5);
    }
    seen.steps.push({ ...step, result: await (operations[step.op] ?? schedule)(step) });
    await advance(0);
  }
  await pool.close();
  seen.runs.sort((a, b) => a.start - b.start || a.job - b.job);
  return seen;
}

function before(tick, { steps, runs, terminatedAt }) {
  return {
    steps: steps.filter(({ at }) => at < tick),
    runs: runs.filter(({ end }) => end <= tick).map(({ due: _, ...run }) => run),
    terminatedAt: tick === Infinity ? terminatedAt : undefined,
  };
}

test.each(traces)('seed $seed, with $threads at a time', async (trace) => {
  const departure = departureIn(trace);
  expect(before(departure, await replay(trace))).toEqual(before(departure, trace));
});

test('most traces are compared to their end', () => {
  expect(traces.filter((trace) => departureIn(trace) === Infinity).length).toBeGreaterThan(traces.length / 2);
});
