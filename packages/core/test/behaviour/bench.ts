import { writeFileSync } from 'node:fs';
import { type RecycleLimits, type ThreadFactory, ThreadPoolExecutor } from '@threadwright/core';
import { it as base, expect } from 'vitest';
import { open, opened } from '../support/latch.mjs';
import { scratch } from '../support/scratch.js';

/** The kind of thread under test. */
export interface Subject {
  /** Makes a factory whose threads keep to these limits, where given. */
  threadFactory(limits: { recycle?: RecycleLimits; heapLimitMb?: number }): ThreadFactory;
  readonly sharesMemory: boolean;
}

const TASKS = new URL('../support/tasks.mjs', import.meta.url);

/** A plugin whose thread module does what `options` say. `copy` gives each of several plugins a module of its own. */
export function threadPlugin(options, copy = '') {
  return { thread: { module: new URL(`../support/thread-plugin.mjs?${copy}`, import.meta.url), options } };
}

export function range(length) {
  return Array.from({ length }, (_, index) => index);
}

/** The error that a promise rejects with. Call it before the rejection, which is otherwise unhandled. */
export function failureOf(promise) {
  return promise.then(
    (value) => expect.unreachable(`Expected a rejection, but got ${String(value)}`),
    (error) => error,
  );
}

/** One test's pools and latches. The test fails if it leaves an uncaught error unread, or a pool that cannot stop. */
function makeBench(subject: Subject) {
  const latch = scratch();
  const pools = [];
  const uncaught = [];
  const exits = [];

  /** One thread, unless the options say otherwise. */
  function start({ recycle, heapLimitMb, plugins = [], ...options }: Record<string, never> = {}) {
    const pool = new ThreadPoolExecutor({
      tasks: TASKS,
      name: 'test',
      corePoolSize: 1,
      threadFactory: subject.threadFactory({ recycle, heapLimitMb }),
      onUncaughtError: (error, origin) => uncaught.push({ error, ...origin }),
      plugins: [{ onThreadExit: (thread, end) => void exits.push({ name: thread.name, ...end }) }, ...plugins],
      ...options,
    });
    pools.push(pool);
    return pool;
  }

  /** Submits a task that takes latches, and resolves once it runs. */
  async function occupy(pool, name = 'hold', options = undefined) {
    const latches = { started: latch(), release: latch(), seen: latch() };
    const future = pool.submit(name, latches, options);
    await Promise.race([opened(latches.started), future]);
    return { future, seen: latches.seen, release: () => open(latches.release) };
  }

  /** Writes a task module, which can use `note` and has the usual tasks. Writing it again replaces it. */
  function writeTasks(source) {
    const path = latch('tasks.mjs');
    const latches = new URL('./latch.mjs', TASKS);
    writeFileSync(path, `import { note, opened } from '${latches}';\nexport * from '${TASKS}';\n${source}`);
    return path;
  }

  async function finish() {
    for (const pool of pools) {
      if (pool.stats().activeCount > 0) pool.shutdownNow();
      await pool.close();
    }
    expect(uncaught, 'uncaught errors that the test did not take').toEqual([]);
  }

  return { start, occupy, latch, writeTasks, uncaught, exits, finish };
}

/** `it`, whose body is given a bench. */
export function testsOn(subject: Subject) {
  return (title: string, body: (bench: ReturnType<typeof makeBench>) => unknown) =>
    base(title, async ({ onTestFinished }) => {
      const bench = makeBench(subject);
      onTestFinished(bench.finish);
      await body(bench);
    });
}
