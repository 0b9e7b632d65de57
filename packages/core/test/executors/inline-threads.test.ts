import { ThreadPoolExecutor } from '@threadwright/core';
import { inlineThreads } from '@threadwright/core/testing';
import { currentThread } from '@threadwright/core/thread';
import { expect, onTestFinished, test, vi } from 'vitest';

function start(module, options = {}) {
  const tasks = new URL('../support/tasks.mjs', import.meta.url);
  const pool = new ThreadPoolExecutor({ tasks, threadFactory: inlineThreads({ module }), corePoolSize: 1, ...options });
  onTestFinished(() => pool.close());
  return pool;
}

test('a task is the very function of the test, and gets and gives copies', async () => {
  const [input, result] = [{ list: [1] }, { at: new Date(5) }];
  const task = vi.fn(() => result);
  const received = await start({ task }).submit('task', input);
  expect([task.mock.calls[0][0], received]).toEqual([input, result]);
  expect(task.mock.calls[0][0]).not.toBe(input);
  expect(received).not.toBe(result);
});

test('what a real thread refuses is refused, and a transfer detaches', async () => {
  const pool = start({ size: (buffer) => buffer.byteLength, leak: () => () => {} });
  await expect(pool.submit('size', () => {})).rejects.toMatchObject({ name: 'DataCloneError' });
  await expect(pool.submit('leak')).rejects.toMatchObject({ name: 'DataCloneError' });
  const buffer = new ArrayBuffer(1 << 20);
  expect([await pool.submit('size', buffer, { transfer: [buffer] }), buffer.byteLength]).toEqual([1 << 20, 0]);
});

test("with no module given, it loads the pool's, and leaves the process as it was", async () => {
  const state = () => [process.stdout.end, process.listenerCount('uncaughtException')];
  const before = state();
  expect(await start(undefined).submit('echo', 42)).toBe(42);
  expect(state()).toEqual(before);
});

test('each thread has its own currentThread(), and the owner has none', async () => {
  let resolve = () => {};
  const both = new Promise((given) => (resolve = given));
  let arrived = 0;
  async function name(_input, context) {
    if (++arrived === 2) resolve();
    await both;
    return [currentThread().name, await context.call('name')];
  }
  const pool = start({ name }, { name: 'p', corePoolSize: 2, callbacks: { name: () => currentThread() } });
  expect((await Promise.all([pool.submit('name'), pool.submit('name')])).sort()).toEqual([
    ['p-1', undefined],
    ['p-2', undefined],
  ]);
  expect(currentThread()).toBeUndefined();
});

test('progress, subtasks and streams work', async () => {
  const pool = start({
    double: (half) => 2 * half,
    async *outer(half, context) {
      context.progress('begun');
      yield await context.submit('double', half);
    },
  });
  const seen = [];
  for await (const value of pool.stream('outer', 21, { onProgress: (step) => seen.push(step) })) seen.push(value);
  expect(seen).toEqual(['begun', 42]);
});

test('callSync answers from a sync callback, and says that it cannot wait for an async one', async () => {
  const callbacks = { now: () => 42, later: async () => 42 };
  const pool = start({ ask: (name, context) => context.callSync(name) }, { callbacks });
  expect(await pool.submit('ask', 'now')).toBe(42);
  await expect(pool.submit('ask', 'later')).rejects.toThrow(/callSync cannot wait for an async callback/);
  expect(await pool.submit('ask', 'now')).toBe(42);
});

test('a task that ignores its interrupt is abandoned, and the pool goes on', async () => {
  const pool = start({ stuck: () => new Promise(() => {}), echo: (value) => value }, { interruptGraceMs: 1 });
  await expect(pool.submit('stuck', null, { timeoutMs: 1 })).rejects.toMatchObject({ name: 'TimeoutError' });
  expect(await pool.submit('echo', 42)).toBe(42);
});

test('a task module that throws fails the task', async () => {
  const pool = start(undefined, { tasks: 'data:text/javascript,throw new RangeError("broken")' });
  await expect(pool.submit('any')).rejects.toMatchObject({ name: 'ThreadStartError', cause: { message: 'broken' } });
});

test('a wrong option is named', () => {
  expect(() => inlineThreads({ module: './tasks.js' })).toThrow(/module must be a module/);
});
