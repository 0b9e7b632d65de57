import { join } from 'node:path';
import { CancellationError, ThreadCrashError } from '@threadwright/core';
import { BackloggedError, UnstorableInputError } from '@threadwright/durable';
import { describe, expect, test } from 'vitest';
import { blockFor } from '../../core/test/support/latch.mjs';
import { local } from './support/harness.mjs';
import { failureOf, setScene } from './support/scene.js';

const set = (options?) => setScene((directory) => local(join(directory, 'store')), options);

/** Runs what is stored on a new pool, and resolves to the tasks that this pool saw. */
async function runStored(scene, options = {}) {
  const seen = [];
  const onSubmit = ({ name, threadKey, parent }) => void seen.push({ name, threadKey, parent: parent?.name });
  scene.startPool({ plugins: [scene.backlog, { onSubmit }], ...options });
  await scene.drained();
  expect(await scene.backlog.deadLetters()).toEqual([]);
  return seen;
}

describe.each([
  ['orderKey', 0],
  ['callbacks', { lookUp() {} }],
  ['onProgress', () => {}],
])('%s is refused by name', (option, value) => {
  const options = { [option]: value };
  const isRefusal = (error) => error instanceof UnstorableInputError && error.message.includes(`option ${option},`);

  test('by add and by the policy', async () => {
    const scene = await set();
    const pool = scene.startPool({ rejectionPolicy: scene.backlog.policy });
    pool.shutdown();
    await expect(scene.backlog.add('nothing', 1, options)).rejects.toSatisfy(isRefusal);
    await expect(pool.submit('nothing', 1, options)).rejects.toSatisfy(isRefusal);
    expect(await scene.backlog.size()).toBe(0);
  });

  test('at shutdownNow, which lists the task instead', async () => {
    const scene = await set();
    const pool = scene.startPool();
    const futures = ['a', 'b'].map((label) => pool.submit('work', scene.input(label, { latch: scene.latch }), options));
    await scene.started(1);
    const report = await pool.shutdownGracefully({ timeoutMs: 0, forceTimeoutMs: 50_000 });
    expect(report).toMatchObject({ interrupted: [{ id: 1 }], unstarted: [{ input: { label: 'b' } }] });
    for (const future of futures) await expect(future).rejects.toBeInstanceOf(CancellationError);
    expect(scene.errors.map(isRefusal)).toEqual([true, true]);
    expect(await scene.backlog.size()).toBe(0);
  });
});

test('a threadKey is kept on every way in', async () => {
  const scene = await set();
  const pool = scene.startPool({ rejectionPolicy: scene.backlog.policy });
  pool.pause();
  const rescued = pool.submit('nothing', 1, { threadKey: 7 });
  pool.shutdownNow();
  await expect(rescued).rejects.toBeInstanceOf(BackloggedError);
  expect(await failureOf(pool.submit('nothing', 1, { threadKey: '7' }))).toBeInstanceOf(BackloggedError);
  await scene.backlog.add('nothing', 1, { threadKey: '' });
  await scene.backlog.add('nothing');
  expect((await runStored(scene)).map(({ threadKey }) => threadKey)).toEqual([7, '7', '', undefined]);
  await expect(scene.backlog.add('nothing', 1, { threadKey: {} })).rejects.toThrow('threadKey must be a string or');
});

test('a parent is stored without its subtasks, and submits them again when it runs', async () => {
  const scene = await set();
  const pool = scene.startPool();
  const inputs = ['a', 'b'].map((label) => scene.input(label, { latch: scene.latch }));
  const parent = pool.submit('fork', inputs);
  await scene.started(1);
  expect(pool.shutdownNow()).toEqual([]);
  await expect(parent).rejects.toBeInstanceOf(BackloggedError);
  await pool.awaitTermination();
  expect(await scene.backlog.size()).toBe(1);
  scene.openLatch();
  const subtask = { name: 'work', parent: 'fork' };
  expect(await runStored(scene)).toEqual([{ name: 'fork' }, subtask, subtask]);
  expect(scene.errors).toEqual([]);
});

test('every parent is stored, though storing the first gives the others time to stop', async () => {
  const scene = await set();
  const slowRescuer = { rescue: () => blockFor(200) };
  const pool = scene.startPool({ corePoolSize: 3, plugins: [slowRescuer, scene.backlog] });
  const parents = ['a', 'b', 'c'].map((label) => pool.submit('fork', [scene.input(label, { latch: scene.latch })]));
  await scene.started(3);
  pool.shutdownNow();
  for (const error of await Promise.all(parents.map(failureOf))) expect(error).toBeInstanceOf(BackloggedError);
  await pool.awaitTermination();
  expect(await scene.backlog.size()).toBe(3);
});

test("a stored task can call its pool's callbacks", async () => {
  const scene = await set();
  const told = [];
  await scene.backlog.add('tell', 'hello');
  await runStored(scene, { callbacks: { hear: (text) => told.push(text) } });
  expect(told).toEqual(['hello']);
});

test('the leases fill every place of a shared thread', async () => {
  const scene = await set();
  for (let label = 0; label < 6; label++) await scene.backlog.add('work', scene.input(label, { latch: scene.latch }));
  const pool = scene.startPool({ tasksPerThread: 6 });
  await scene.started(6);
  expect(pool.threads()[0].tasks).toHaveLength(6);
});

test('a task that keeps killing a shared thread takes no other to the dead letters', async () => {
  const scene = await set({ maxAttempts: 2 });
  await scene.backlog.add('outlast', scene.input('bystander'));
  await scene.backlog.add('exitBesideOthers', scene.input('killer'));
  scene.startPool({ tasksPerThread: 2 });
  await scene.drained();
  expect(scene.attemptsOf('bystander')).toEqual([1, 2]);
  expect(await scene.backlog.deadLetters()).toMatchObject([
    { name: 'exitBesideOthers', error: expect.any(ThreadCrashError) },
  ]);
});
