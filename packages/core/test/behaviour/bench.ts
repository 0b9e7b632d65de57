import { writeFileSync } from 'node:fs';
import { type ThreadFactory, type ThreadFactoryOptions, ThreadPoolExecutor } from '@threadwright/core';
import { it as base, expect } from 'vitest';
import { isOpen, open, opened } from '../support/latch.mjs';
import { scratch } from '../support/scratch.js';

/** The kind of thread under test. */
export interface Subject {
  threadFactory(options: ThreadFactoryOptions): ThreadFactory;
  readonly sharesMemory: boolean;
  /** True sends every input to a thread that shares memory by message, as a large or special one goes. */
  readonly inputsByMessage?: boolean;
}

/** No input that holds shared memory can itself be written there, and an attachment travels with its input. */
const BY_MESSAGE = { name: 'byMessage', attach: () => new SharedArrayBuffer(0) };

/** Longer than a thread has to answer before it counts as blocked. */
export const LONG_BLOCK_MS = 800;

export const TASKS = new URL('../support/tasks.mjs', import.meta.url);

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

export async function collect(iterable) {
  const values = [];
  for await (const value of iterable) values.push(value);
  return values;
}

/** A promise, and the functions that settle it. */
export function deferred() {
  const parts = {};
  const promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return { promise, ...parts };
}

/** One test's pools and latches. The test fails if it leaves an uncaught error unread, or a pool that cannot stop. */
function makeBench(subject: Subject) {
  const latch = scratch();
  const pools = [];
  const uncaught = [];
  const exits = [];

  /** One thread, unless the options say otherwise. */
  function start({ recycle, heapLimitMb, factory, plugins = [], ...options }: Record<string, never> = {}) {
    const resourceLimits = heapLimitMb && { maxOldGenerationSizeMb: heapLimitMb };
    const noteExits = { onThreadExit: (thread, end) => void exits.push({ name: thread.name, ...end }) };
    const pool = new ThreadPoolExecutor({
      tasks: TASKS,
      name: 'test',
      corePoolSize: 1,
      threadFactory: subject.threadFactory({ recycle, resourceLimits, ...factory }),
      onUncaughtError: (error, origin) => uncaught.push({ error, ...origin }),
      plugins: [noteExits, ...(subject.inputsByMessage ? [BY_MESSAGE] : []), ...plugins],
      ...options,
    });
    pools.push(pool);
    return pool;
  }

  /** Submits a task that takes latches, and resolves once it runs. */
  async function occupy(pool, name = 'hold', options = undefined) {
    const task = enqueue(pool, name, options);
    await Promise.race([task.started(), task.future]);
    return task;
  }

  /** Submits a task that takes latches. It may not start for some time. */
  function enqueue(pool, name = 'hold', options = undefined) {
    const latches = { started: latch(), release: latch(), seen: latch() };
    return {
      future: pool.submit(name, latches, options),
      seen: latches.seen,
      started: () => opened(latches.started),
      hasStarted: () => isOpen(latches.started),
      release: () => open(latches.release),
    };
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

  return { start, occupy, enqueue, latch, writeTasks, uncaught, exits, finish };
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
