import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ThreadPoolExecutor } from '@threadwright/core';
import { Backlog } from '@threadwright/durable';
import { onTestFinished } from 'vitest';
import { makeDirectory, openStore, readLines, startService, TASKS, until } from './harness.mjs';

/** A new store with a backlog on it, and the means to run its tasks. Everything ends with the test. */
export async function setScene(describeStore, options = {}) {
  const directory = makeDirectory();
  const store = describeStore(directory);
  const log = join(directory, 'log');
  const latch = join(directory, 'latch');
  const errors = [];
  const origins = [];
  options = { backoffMs: 1, ...options };
  // These run in reverse order.
  onTestFinished(() => rmSync(directory, { recursive: true }));

  async function openBacklog() {
    const backlog = new Backlog(await openStore(store), options);
    onTestFinished(() => backlog.close());
    return backlog;
  }
  const backlog = await openBacklog();

  return {
    directory,
    store,
    backlog,
    errors,
    origins,
    latch,
    openBacklog,
    input: (label, more = {}) => ({ log, label, ...more }),
    openLatch: () => writeFileSync(latch, ''),
    starts: () => readLines(log),
    attemptsOf: (label) => readLines(log).flatMap((start) => (start.label === label ? [start.attempt] : [])),
    started: (count) => until(() => readLines(log).length >= count),
    drained: () => until(async () => (await backlog.size()) === 0),
    startPool(poolOptions = {}) {
      const pool = new ThreadPoolExecutor({
        tasks: TASKS,
        corePoolSize: 1,
        plugins: [backlog],
        onUncaughtError: (error, origin) => {
          errors.push(error);
          origins.push(origin);
        },
        ...poolOptions,
      });
      onTestFinished(async () => {
        pool.shutdownNow();
        await pool.awaitTermination();
      });
      return pool;
    },
    startService(threads = 1) {
      const service = startService({ store, options, threads });
      onTestFinished(() => service.kill());
      return service;
    },
  };
}

export const failureOf = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  );
