import { ThreadStartError } from '@threadwright/core';
import { expect } from 'vitest';
import { notes, until } from '../support/latch.mjs';
import { failureOf, range, type Subject, testsOn } from './bench.js';

const THROWS = `throw Object.assign(new RangeError('no licence'), { code: 'E_LICENCE' });`;

export function starting(subject: Subject): void {
  const it = testsOn(subject);

  for (const [what, source, expected] of [
    ['throws', THROWS, { cause: { name: 'RangeError', code: 'E_LICENCE' }, message: /no licence/ }],
    ['has a syntax error', 'export function (', { cause: { name: 'SyntaxError' } }],
    ['imports a missing file', `import './missing.mjs';`, { cause: { code: 'ERR_MODULE_NOT_FOUND' } }],
    ['leaves a rejection', `Promise.reject(new Error('stray'));`, { cause: { message: 'stray' } }],
    ['awaits what can never settle', 'await new Promise(() => {});', { message: /top-level await.*never settle/ }],
    ['exits', 'process.exit(7);', { message: /code 7/ }],
  ]) {
    it(`a task module that ${what} fails every task with the original error`, async ({ start, writeTasks }) => {
      const pool = start({ tasks: writeTasks(source), corePoolSize: 2 });
      const errors = await Promise.all(range(10).map(() => failureOf(pool.submit('echo'))));
      const { message = /could not start/, ...rest } = expected;
      for (const error of errors) {
        expect(error).toBeInstanceOf(ThreadStartError);
        expect(error).toMatchObject({ ...rest, message: expect.stringMatching(message) });
      }
      expect(await pool.shutdownGracefully()).toMatchObject({ terminated: true });
    });
  }

  it('a syntax error says in which file it is', async ({ start, writeTasks }) => {
    const tasks = writeTasks('export function (');
    const error = await failureOf(start({ tasks }).submit('echo'));
    expect(`${error.message}\n${error.cause.stack}`).toContain(tasks);
  });

  it('prestart and broadcast give the error too', async ({ start, writeTasks }) => {
    const pool = start({ tasks: writeTasks(THROWS) });
    expect(await failureOf(pool.prestartAllCoreThreads())).toBeInstanceOf(ThreadStartError);
    expect(await failureOf(pool.broadcast('echo'))).toBeInstanceOf(ThreadStartError);
  });

  it('shutdown completes while the threads fail to start', async ({ start, writeTasks }) => {
    const pool = start({ tasks: writeTasks(THROWS), corePoolSize: 2 });
    const errors = Promise.all(range(5).map(() => failureOf(pool.submit('echo'))));
    await pool.close();
    for (const error of await errors) expect(error).toBeInstanceOf(ThreadStartError);
  });

  it('shutdown completes during the back-off', async ({ start, writeTasks }) => {
    const pool = start({ tasks: writeTasks(THROWS) });
    await failureOf(pool.submit('echo'));
    const waiting = failureOf(pool.submit('echo'));
    await pool.close();
    expect(await waiting).toBeInstanceOf(ThreadStartError);
  });

  it('failed starts back off, and are tried one at a time, however many tasks come', async (bench) => {
    const factory = subject.threadFactory({});
    const starts = [];
    const newThread = (request) => {
      starts.push(performance.now());
      return factory.newThread(request);
    };
    const pool = bench.start({ tasks: bench.writeTasks(THROWS), corePoolSize: 3, threadFactory: { newThread } });
    for (const _ of range(4)) await Promise.all(range(200).map(() => failureOf(pool.submit('echo'))));
    expect(starts).toHaveLength(3 + 3);
    expect(starts[5] - starts[4]).toBeGreaterThanOrEqual(200);
    expect(pool.stats().poolSize).toBe(0);
  });

  it('the pool recovers, to its full size, once the module can load', async ({ start, writeTasks, occupy }) => {
    const pool = start({ tasks: writeTasks(THROWS), corePoolSize: 2 });
    await failureOf(pool.submit('echo'));
    writeTasks('');
    const held = await Promise.all([occupy(pool), occupy(pool)]);
    for (const { release } of held) release();
    expect(new Set(await Promise.all(held.map(({ future }) => future))).size).toBe(2);
  });

  it('a failed start is reported, and harms no task, while another thread runs', async (bench) => {
    const pool = bench.start({ tasks: bench.writeTasks(''), corePoolSize: 2 });
    const { release } = await bench.occupy(pool);
    bench.writeTasks(THROWS);
    const future = pool.submit('threadName');
    await until(() => bench.uncaught.length > 0);
    expect(bench.uncaught.splice(0)).toMatchObject([{ error: expect.any(ThreadStartError) }]);
    release();
    expect(await future).toBe('test-1');
  });

  it('a module that kills each thread after loading causes no respawn storm', async (bench) => {
    const journal = bench.latch();
    const source = `note(${JSON.stringify(journal)}, ''); setTimeout(() => process.exit(1), 30);`;
    const pool = bench.start({ tasks: bench.writeTasks(source) });
    await pool.prestartAllCoreThreads().catch(() => {});
    await until(() => pool.threads().length === 0 || notes(journal).length > 10);
    expect(notes(journal).length).toBeLessThanOrEqual(4);
    for (const { error } of bench.uncaught.splice(0)) expect(error.message).toContain('code 1');
  });

  it('a factory that throws counts as a failed start', async ({ start }) => {
    const factory = subject.threadFactory({});
    const cause = new Error('no threads left');
    let calls = 0;
    const newThread = (request) => {
      if (calls++ === 0) throw cause;
      return factory.newThread(request);
    };
    const pool = start({ threadFactory: { newThread } });
    expect(await failureOf(pool.submit('echo'))).toMatchObject({ name: 'ThreadStartError', cause });
    expect(await pool.submit('echo', 'recovered')).toBe('recovered');
  });
}
