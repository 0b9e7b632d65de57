import { ThreadStartError } from '@threadwright/core';
import { expect } from 'vitest';
import { notes } from '../support/latch.mjs';
import { failureOf, type Subject, testsOn, threadPlugin } from './bench.js';

export function plugins(subject: Subject): void {
  const it = testsOn(subject);

  it('thread modules set up in order, wrap each task, and tear down in reverse', async ({ start, latch }) => {
    const journal = latch();
    const plugin = (label) => threadPlugin({ journal, label: `${label} `, around: 'awaits' }, label);
    const pool = start({
      plugins: [{ ...plugin('outer'), name: 'trace', attach: (task) => task.id }, plugin('inner')],
    });
    await pool.submit('record', { journal, line: 'task' });
    await pool.close();
    expect(notes(journal)).toEqual([
      'test-1 outer setUp',
      'test-1 inner setUp',
      'test-1 outer before record {"trace":1}',
      'test-1 inner before record {"trace":1}',
      'task',
      'test-1 inner after record',
      'test-1 outer after record',
      'test-1 inner tearDown',
      'test-1 outer tearDown',
    ]);
  });

  it('a plugin attached later is set up before the next task, and torn down when detached', async (bench) => {
    const journal = bench.latch();
    const pool = bench.start();
    await pool.submit('echo');
    const detach = pool.use(threadPlugin({ journal }));
    await pool.submit('record', { journal, line: 'with' });
    detach();
    await pool.submit('record', { journal, line: 'without' });
    await pool.close();
    expect(notes(journal)).toEqual(['test-1 setUp', 'with', 'test-1 tearDown', 'without']);
  });

  it('a replacement is set up, and a crashed thread is not torn down', async ({ start, latch }) => {
    const journal = latch();
    const pool = start({ plugins: [threadPlugin({ journal })] });
    await failureOf(pool.submit('exit', 1));
    await pool.submit('echo');
    await pool.close();
    expect(notes(journal)).toEqual(['test-1 setUp', 'test-2 setUp', 'test-2 tearDown']);
  });

  it('a failed setUp is a ThreadStartError', async ({ start }) => {
    const error = await failureOf(start({ plugins: [threadPlugin({ throwsIn: 'setUp' })] }).submit('echo'));
    expect(error).toBeInstanceOf(ThreadStartError);
    expect(error.cause.message).toBe('setUp failed');
  });

  it('a failed tearDown is reported, and the others still run', async ({ start, latch, uncaught }) => {
    const journal = latch();
    const pool = start({ plugins: [threadPlugin({ journal }), threadPlugin({ throwsIn: 'tearDown' }, 'second')] });
    await pool.submit('echo');
    await pool.close();
    expect(uncaught.splice(0)).toMatchObject([{ hook: 'tearDown', error: { message: 'tearDown failed' } }]);
    expect(notes(journal)).toContain('test-1 tearDown');
  });

  for (const [around, reports] of [
    ['passes', 0],
    ['awaits', 0],
    ['never calls run', 0],
    ['calls run twice', 0],
    ['swallows the error', 0],
    ['throws before the task', 3],
    ['throws after the task', 3],
    ['rejects', 3],
  ]) {
    it(`an aroundTask that ${around} changes no outcome`, async ({ start, latch, uncaught }) => {
      const journal = latch();
      const pool = start({ plugins: [threadPlugin({ around })] });
      expect(await pool.submit('record', { journal, line: 'once' })).toBe('once');
      expect(await failureOf(pool.submit('fail', 'sync'))).toMatchObject({ message: 'sync' });
      expect(await failureOf(pool.submit('failLater', 'async'))).toMatchObject({ message: 'async' });
      await pool.close();
      expect(notes(journal)).toEqual(['once']);
      const report = { hook: 'aroundTask', threadName: 'test-1', error: { message: 'aroundTask failed' } };
      expect(uncaught.splice(0)).toMatchObject(Array(reports).fill(report));
    });
  }

  for (const [how, fail] of [
    ['throw', (error) => expect.fail(error)],
    ['reject', async (error) => expect.fail(error)],
  ]) {
    it(`owner hooks that ${how} are reported, and harm no task`, async ({ start, uncaught }) => {
      const hooks = 'onAttach onSubmit onThreadStart beforeExecute afterExecute onShutdown onThreadExit terminated';
      const names = hooks.split(' ');
      const pool = start({ plugins: [Object.fromEntries(names.map((hook) => [hook, () => fail(hook)]))] });
      expect(await pool.submit('echo', 'unharmed')).toBe('unharmed');
      await pool.close();
      expect(uncaught.splice(0).map(({ hook, error }) => [hook, error.message])).toEqual(names.map((n) => [n, n]));
    });
  }

  it('an attachment that cannot be copied is reported, and harms no task', async ({ start, uncaught }) => {
    const pool = start({ plugins: [{ name: 'bad', attach: () => () => {} }] });
    expect(await pool.submit('echo', 'unharmed')).toBe('unharmed');
    expect(uncaught.splice(0)).toMatchObject([{ hook: 'attach', error: { name: 'DataCloneError' } }]);
  });
}
