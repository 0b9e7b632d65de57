import { AsyncLocalStorage } from 'node:async_hooks';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ThreadCrashError, TimeoutError } from '@threadwright/core';
import { BackloggedError, BacklogStoreError, ProcessDiedError, UnstorableInputError } from '@threadwright/durable';
import { childProcesses } from '@threadwright/process';
import { describe, expect, test } from 'vitest';
import { openStore, until } from './harness.mjs';
import { richValue } from './rich-value.mjs';
import { failureOf, setScene } from './scene.js';

/** What a backlog promises on every store. `reclaimMs` is the longest that the store takes to notice a death. */
export function backlogContract(describeStore, { reclaimMs }) {
  const set = (options?) => setScene(describeStore, options);

  describe('delivery', () => {
    test('tasks added before a restart run after it, oldest first, with their ids', async () => {
      // Tasks that are leased together may start in any order.
      const scene = await set({ leasesPerThread: 1 });
      const earlier = await scene.openBacklog();
      const ids = await Promise.all(Array.from({ length: 30 }, (_, label) => earlier.add('work', scene.input(label))));
      await earlier.close();
      expect(await scene.backlog.size()).toBe(30);

      scene.startPool();
      await scene.drained();
      expect(scene.starts()).toMatchObject(ids.map((id, label) => ({ id, label, attempt: 1 })));
      expect(new Set(ids).size).toBe(30);
      expect(scene.errors).toEqual([]);
    });

    test('an idle pool takes what another backlog adds, and a running task still counts in the size', async () => {
      const scene = await set();
      await scene.startPool().prestartAllCoreThreads();
      await (await scene.openBacklog()).add('work', scene.input('a', { latch: scene.latch }));
      await scene.started(1);
      expect(await scene.backlog.size()).toBe(1);
      scene.openLatch();
      await scene.drained();
    });

    test('a pool leases two slow tasks a thread, and leaves the rest to others', async () => {
      const scene = await set();
      for (let label = 0; label < 20; label++)
        await scene.backlog.add('work', scene.input(label, label ? {} : { latch: scene.latch }));
      const stuck = scene.startPool();
      await until(() => stuck.stats().taskCount >= 2);
      scene.startPool({ plugins: [await scene.openBacklog()] });
      await until(async () => (await scene.backlog.size()) === 2);
      expect(stuck.stats().taskCount).toBe(2);
    });

    test('a pool with no room to queue is fed without a refusal', async () => {
      const scene = await set();
      const pool = scene.startPool({ rejectionPolicy: scene.backlog.policy });
      pool.reconfigure({ queueCapacity: 1 });
      await Promise.all(Array.from({ length: 20 }, (_, label) => scene.backlog.add('work', scene.input(label))));
      await scene.drained();
      expect(pool.stats()).toMatchObject({ completedTaskCount: 20, rejectedCount: 0 });
    });

    test('an input arrives as it was when it was added', async () => {
      const scene = await set({ maxAttempts: 1 });
      const input = richValue();
      const added = scene.backlog.add('throwInput', input);
      input.buffer.fill(0);
      await added;
      scene.startPool();
      await scene.drained();
      const [letter] = await scene.backlog.deadLetters();
      expect(letter.input).toStrictEqual(richValue());
      expect(letter.error.cause).toStrictEqual(richValue());
    });

    test('an input that cannot be stored is refused, and nothing is stored', async () => {
      const scene = await set();
      const error = await failureOf(scene.backlog.add('work', { order: { memory: new SharedArrayBuffer(8) } }));
      expect(error).toBeInstanceOf(UnstorableInputError);
      expect(error.message).toContain('a SharedArrayBuffer at .order.memory cannot be copied');
      expect(await scene.backlog.size()).toBe(0);
    });

    test('a loop that only asks for the size lets the tasks run', async () => {
      const scene = await set();
      await scene.backlog.add('work', scene.input('a'));
      scene.startPool();
      while ((await scene.backlog.size()) > 0);
      expect(scene.attemptsOf('a')).toEqual([1]);
    });

    test('close finishes the adds in progress, and refuses later ones', async () => {
      const scene = await set();
      const other = await scene.openBacklog();
      await Promise.all([other.add('nothing'), other.close()]);
      await expect(other.add('nothing')).rejects.toThrow('closed');
      expect(await scene.backlog.size()).toBe(1);
    });
  });

  describe('failure', () => {
    test('a failed task runs again under the same id, and each failure is reported', async () => {
      const scene = await set();
      const id = await scene.backlog.add('work', scene.input('a', { steps: ['throw', 'exit'] }));
      scene.startPool();
      await scene.drained();
      expect(scene.starts()).toMatchObject([1, 2, 3].map((attempt) => ({ id, attempt })));
      expect(scene.errors).toEqual([expect.any(RangeError), expect.any(ThreadCrashError)]);
      expect(await scene.backlog.deadLetters()).toEqual([]);
    });

    test('in a pool of child processes, a task that kills its child has used an attempt', async () => {
      const scene = await set();
      const id = await scene.backlog.add('work', scene.input('a', { steps: ['kill', 'throw'] }));
      await scene.backlog.add('work', scene.input('behind'));
      scene.startPool({ threadFactory: childProcesses() });
      await scene.drained();
      expect(scene.starts().filter((start) => start.id === id && start.pid !== process.pid)).toHaveLength(3);
      expect([scene.attemptsOf('a'), scene.attemptsOf('behind')]).toEqual([[1, 2, 3], [1]]);
      expect(scene.errors).toEqual([expect.any(ThreadCrashError), expect.any(RangeError)]);
    });

    test('a task that waits for its retry counts in the size, and holds up no other', async () => {
      const scene = await set({ backoffMs: 3_600_000 });
      scene.startPool();
      await scene.backlog.add('work', scene.input('fails', { steps: ['throw'] }));
      for (let label = 0; label < 10; label++) await scene.backlog.add('work', scene.input(label));
      await until(async () => (await scene.backlog.size()) === 1);
      expect(scene.attemptsOf('fails')).toEqual([1]);
    });

    test('after its last attempt a task is a dead letter, which can be retried or removed', async () => {
      const scene = await set({ maxAttempts: 2 });
      const { backlog } = scene;
      const input = scene.input('a', { steps: ['throw', 'throw'] });
      const id = await backlog.add('work', input);
      expect([await backlog.retryDeadLetter(id), await backlog.removeDeadLetter(id)]).toEqual([false, false]);
      scene.startPool();
      await scene.drained();
      const [letter] = await backlog.deadLetters();
      expect(letter).toEqual({ id, name: 'work', input, attempts: 2, error: expect.any(RangeError) });
      expect(scene.origins.map((origin) => origin.willRetry)).toEqual([true, false]);
      expect(letter.error).toMatchObject({
        message: 'attempt 2',
        code: 'E_TEST',
        cause: 'why',
        stack: expect.stringContaining('tasks.mjs'),
      });

      const retries = await Promise.all([backlog.retryDeadLetter(id), backlog.retryDeadLetter(id)]);
      expect(retries.sort()).toEqual([false, true]);
      await scene.drained();
      expect(scene.attemptsOf('a')).toEqual([1, 2, 1, 2]);
      expect([await backlog.removeDeadLetter(id), await backlog.removeDeadLetter(id)]).toEqual([true, false]);
      expect([await backlog.deadLetters(), await backlog.size()]).toEqual([[], 0]);
    });

    test("a stored task is submitted in no request's async context", async () => {
      const scene = await set();
      const request = new AsyncLocalStorage();
      const seen = [];
      const plugins = [scene.backlog, { onSubmit: () => seen.push(request.getStore()) }];
      request.run('made the pool', () => scene.startPool({ plugins }));
      for (const name of ['first', 'second']) {
        await request.run(name, () => scene.backlog.add('nothing'));
        await scene.drained();
      }
      expect(seen).toEqual([undefined, undefined]);
    });

    test('dead letters come in pages', async () => {
      const scene = await set({ maxAttempts: 1 });
      const ids = await Promise.all([1, 2, 3, 4, 5].map(() => scene.backlog.add('throwInput')));
      scene.startPool();
      await scene.drained();
      const pages = await Promise.all([0, 2, 4, 6].map((offset) => scene.backlog.deadLetters({ offset, limit: 2 })));
      expect(pages.map((page) => page.length)).toEqual([2, 2, 1, 0]);
      expect(
        pages
          .flat()
          .map(({ id }) => id)
          .sort(),
      ).toEqual(ids.sort());
    });

    test('a timeout fails the attempt', async () => {
      const scene = await set({ maxAttempts: 1 });
      await scene.backlog.add('work', scene.input('a', { latch: scene.latch }), { timeoutMs: 20 });
      scene.startPool();
      await scene.drained();
      expect(await scene.backlog.deadLetters()).toMatchObject([{ attempts: 1, error: expect.any(TimeoutError) }]);
    });

    test('a damaged record becomes a dead letter that says so', async () => {
      const scene = await set();
      const store = await openStore(scene.store);
      await store.add([{ id: 'broken', name: 'nothing', record: Buffer.from('not a record'), attempts: 0 }]);
      await store.close();
      scene.startPool();
      await scene.drained();
      expect(await scene.backlog.deadLetters()).toMatchObject([
        { id: 'broken', attempts: 0, error: expect.any(BacklogStoreError) },
      ]);
      expect(scene.errors).toMatchObject([{ message: expect.stringContaining('damaged') }]);
    });

    test('a task that the pool cannot take becomes a dead letter, and holds up no other', async () => {
      const scene = await set({ maxAttempts: 2 });
      await Promise.all([1, 2, 3].map(() => scene.backlog.add('nothing', undefined, { priority: 13 })));
      await scene.backlog.add('work', scene.input('healthy'));
      const pool = scene.startPool();
      const submit = pool.submitWhenReady.bind(pool);
      pool.submitWhenReady = (name, input, options) =>
        submit(name, options.priority === 13 ? Symbol('uncopyable') : input, options);
      await scene.drained();
      expect(scene.attemptsOf('healthy')).toEqual([1]);
      expect((await scene.backlog.deadLetters()).map((letter) => letter.attempts)).toEqual([2, 2, 2]);
    });

    test("an input above the pool's limit of queued bytes holds up no other", async () => {
      const scene = await set({ maxAttempts: 2 });
      await Promise.all([1, 2, 3].map(() => scene.backlog.add('nothing', Buffer.alloc(100_000))));
      await scene.backlog.add('work', scene.input('healthy'));
      scene.startPool({ maxQueuedBytes: 10_000 });
      await scene.drained();
      expect(scene.attemptsOf('healthy')).toEqual([1]);
    });

    test('a task whose name a pool lacks uses no attempt, is reported once, and waits for a pool that has it', async () => {
      const scene = await set({ maxAttempts: 1 });
      const olderTasks = join(scene.directory, 'older-tasks.mjs');
      writeFileSync(olderTasks, 'export function nothing() {}');
      const labels = Array.from({ length: 40 }, (_, label) => label);
      await Promise.all(labels.map((label) => scene.backlog.add('work', scene.input(label))));
      await scene.backlog.add('nothing');
      const older = scene.startPool({ tasks: olderTasks });
      await until(async () => (await scene.backlog.size()) === labels.length);
      await older.close();
      expect(scene.errors).toMatchObject([
        { code: 'ERR_THREADWRIGHT_UNKNOWN_TASK', message: expect.stringContaining('"work" wait in the backlog') },
      ]);
      expect(scene.origins).toMatchObject([{ taskName: 'work', willRetry: true }]);

      scene.startPool();
      await scene.drained();
      expect(labels.flatMap(scene.attemptsOf)).toEqual(labels.map(() => 1));
    });

    test.each([
      { message: 'bullmq:rateLimitExceeded' },
      { message: 'bullmq:movedToWait', name: 'WaitingError' },
      { message: 'bullmq:movedToDelayed', name: 'DelayedError' },
      { message: 'bullmq:unrecoverable', name: 'UnrecoverableError' },
      { message: 'Connection is closed.', code: 'ECONNREFUSED' },
      { message: 'The task module has no function "other"', code: 'ERR_THREADWRIGHT_UNKNOWN_TASK' },
    ])("a task's error is only a failure, even %j", async (properties) => {
      const scene = await set({ maxAttempts: 2 });
      await scene.backlog.add('throwWith', properties);
      scene.startPool();
      await scene.drained();
      expect(scene.errors).toHaveLength(2);
      expect(await scene.backlog.deadLetters()).toMatchObject([{ attempts: 2, error: properties }]);
    });

    test('a pool whose threads cannot start costs no attempt', async () => {
      const scene = await set({ maxAttempts: 1 });
      await scene.backlog.add('work', scene.input('a'));
      const broken = scene.startPool({ tasks: new URL('./no-such-module.mjs', import.meta.url) });
      await until(() => scene.errors.length > 0);
      await broken.close();
      scene.startPool();
      await scene.drained();
      expect(scene.attemptsOf('a')).toEqual([1]);
    });
  });

  describe('refusal and shutdown', () => {
    test('the policy stores what a full or a stopped pool refuses, before the future rejects', async () => {
      const scene = await set();
      const pool = scene.startPool({ rejectionPolicy: scene.backlog.policy, plugins: [] });
      pool.reconfigure({ queueCapacity: 1 });
      const accepted = [0, 1].map(() => pool.submit('work', scene.input('direct', { latch: scene.latch })));
      const error = await failureOf(pool.submit('work', scene.input('full'), { priority: 7 }));
      expect(error).toBeInstanceOf(BackloggedError);
      expect(await scene.backlog.size()).toBe(1);
      pool.shutdown();
      pool.execute('work', scene.input('stopped'));
      scene.openLatch();
      await Promise.all([...accepted, pool.awaitTermination()]);
      expect(await scene.backlog.size()).toBe(2);

      const priorities = [];
      scene.startPool({ plugins: [scene.backlog, { onSubmit: (task) => priorities.push(task.priority) }] });
      await scene.drained();
      expect(scene.starts().slice(2)).toMatchObject([
        { label: 'full', id: error.id, attempt: 1 },
        { label: 'stopped', attempt: 1 },
      ]);
      expect([priorities, scene.errors]).toEqual([[7, 0], []]);
    });

    test('shutdownNow stores what it drops and interrupts, before the pool terminates', async () => {
      const scene = await set();
      const pool = scene.startPool();
      const futures = ['running', 'queued'].map((label) =>
        pool.submit('work', scene.input(label, { latch: scene.latch })),
      );
      await scene.started(1);
      expect(pool.shutdownNow()).toEqual([]);
      await pool.awaitTermination();
      expect(await scene.backlog.size()).toBe(2);
      const [running, queued] = await Promise.all(futures.map(failureOf));

      scene.openLatch();
      scene.startPool();
      await scene.drained();
      expect(scene.starts().slice(1)).toMatchObject([
        { label: 'running', id: running.id, attempt: 2 },
        { label: 'queued', id: queued.id, attempt: 1 },
      ]);
    });

    test('shutdownNow gives leased tasks back once each, and never as dead letters', async () => {
      const scene = await set({ maxAttempts: 1 });
      for (const label of ['running', 'leased'])
        await scene.backlog.add('work', scene.input(label, { latch: scene.latch }));
      const pool = scene.startPool();
      await scene.started(1);
      await until(() => pool.stats().taskCount === 2);
      expect(pool.shutdownNow()).toEqual([]);
      await pool.awaitTermination();
      expect(await scene.backlog.size()).toBe(2);

      scene.openLatch();
      scene.startPool();
      await scene.drained();
      expect([scene.attemptsOf('running'), scene.attemptsOf('leased'), scene.errors]).toEqual([[1, 2], [1], []]);
    });

    test.each(['shutdown', 'detaching'])('%s finishes the leased tasks and takes no more', async (way) => {
      const scene = await set();
      for (let label = 0; label < 10; label++)
        await scene.backlog.add('work', scene.input(label, { latch: scene.latch }));
      const feeding = await scene.openBacklog();
      const pool = scene.startPool({ plugins: [] });
      const detach = pool.use(feeding);
      await until(() => pool.stats().taskCount === 2);
      if (way === 'shutdown') pool.shutdown();
      else detach();
      scene.openLatch();
      await (way === 'shutdown' ? pool.awaitTermination() : feeding.close());
      expect([scene.starts().length, await scene.backlog.size(), scene.errors]).toEqual([2, 8, []]);
    });
  });

  describe('processes', () => {
    /** Restarts a service for as long as something kills it. */
    async function supervise(scene, threads) {
      while ((await scene.backlog.size()) > 0) {
        const service = scene.startService(threads);
        await until(async () => !service.isAlive() || (await scene.backlog.size()) === 0);
      }
    }

    test('a task that kills its process uses up its attempts, and those leased behind it lose none', async () => {
      const scene = await set({ maxAttempts: 3 });
      const id = await scene.backlog.add('work', scene.input('poison', { steps: ['kill', 'kill', 'kill'] }));
      for (const label of ['a', 'b', 'c']) await scene.backlog.add('work', scene.input(label));
      await supervise(scene, 1);
      expect(scene.attemptsOf('poison')).toEqual([1, 2, 3]);
      expect(['a', 'b', 'c'].map((label) => scene.attemptsOf(label)[0])).toEqual([1, 1, 1]);
      expect(await scene.backlog.deadLetters()).toMatchObject([
        { id, attempts: 3, error: expect.any(ProcessDiedError) },
      ]);
    });

    test("a success on a last attempt is stored before another task's can kill the process", async () => {
      const scene = await set({ maxAttempts: 2 });
      await scene.backlog.add('work', scene.input('innocent', { latch: scene.latch }));
      const id = await scene.backlog.add('work', scene.input('poison', { latch: scene.latch, steps: [null, 'kill'] }));
      const service = scene.startService(2);
      await scene.started(2);
      await service.kill();
      scene.openLatch();
      await supervise(scene, 2);
      expect(await scene.backlog.deadLetters()).toMatchObject([{ id }]);
      expect(scene.attemptsOf('innocent')).toEqual([1, 2]);
    });

    test('after a crash, a last attempt runs alone, so no other task can fail it', async () => {
      const scene = await set({ maxAttempts: 2 });
      for (const label of ['a', 'b']) await scene.backlog.add('work', scene.input(label, { latch: scene.latch }));
      const service = scene.startService(2);
      await scene.started(2);
      await service.kill();

      const pool = scene.startPool({ corePoolSize: 2 });
      await scene.started(3);
      expect(pool.stats().taskCount).toBe(1);
      scene.openLatch();
      await scene.drained();
      expect([scene.attemptsOf('a'), scene.attemptsOf('b')]).toEqual([
        [1, 2],
        [1, 2],
      ]);
    });

    test("a live process keeps its long task, and a dead one's goes to another", async () => {
      const scene = await set();
      await scene.backlog.add('work', scene.input('long', { latch: scene.latch }));
      const service = scene.startService();
      await scene.started(1);
      scene.startPool();
      // Nothing is meant to happen, so there is no event to wait for.
      await sleep(reclaimMs);
      expect(scene.starts()).toHaveLength(1);

      await service.kill();
      scene.openLatch();
      await scene.drained();
      expect(scene.starts()).toMatchObject([
        { attempt: 1, pid: service.child.pid },
        { attempt: 2, pid: process.pid },
      ]);
    });
  });
}
