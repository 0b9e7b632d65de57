import { AsyncLocalStorage } from 'node:async_hooks';
import { RejectedExecutionError } from '@threadwright/core';
import { SynchronousQueue } from '@threadwright/queues';
import { expect } from 'vitest';
import { notes, opened } from '../support/latch.mjs';
import * as tasks from '../support/tasks.mjs';
import { deferred, failureOf, type Subject, testsOn } from './bench.js';

/** A pool whose one thread is busy, so that each further task runs on its caller. */
async function fullPool({ start, occupy }, options = {}) {
  const rejectionPolicy = { rejected: (rejection) => rejection.runOnCaller(tasks) };
  const pool = start({ queue: new SynchronousQueue(), rejectionPolicy, ...options });
  return { pool, release: (await occupy(pool, 'hold', { orderKey: 'busy', threadKey: 1 })).release };
}

export function onTheCaller(subject: Subject): void {
  const it = testsOn(subject);

  it('a task on its caller has callbacks and progress, with copies and its async context', async (bench) => {
    const storage = new AsyncLocalStorage();
    const kept = { count: 1 };
    const callbacks = { kept: () => kept, store: async () => storage.getStore() };
    const { pool } = await fullPool(bench, { callbacks, interruptGraceMs: 0 });
    expect(await pool.submit('threadName')).toBe('caller');
    for (const how of ['call', 'callSync']) {
      const copy = await pool.submit('ask', { how, name: 'kept' });
      expect([copy, copy === kept]).toEqual([kept, false]);
    }
    expect(await storage.run('request', () => pool.submit('ask', { name: 'store' }))).toBe('request');
    const error = await failureOf(pool.submit('ask', { how: 'callSync', name: 'store' }));
    expect(error.message).toMatch(/callSync cannot wait for the async callback "store"/);
    expect((await failureOf(pool.submit('askWithFunction', { how: 'call', name: 'kept' }))).message).toBe(
      'In the input of callback "kept", a function at .format cannot be copied',
    );
    const seen = [];
    await pool.submit('report', { count: 2 }, { onProgress: (value) => seen.push(value) });
    expect(seen).toEqual([{ step: 0 }, { step: 1 }]);
  });

  it('an interrupt rejects a call on the caller, and a late failure is reported', async (bench) => {
    const answer = deferred();
    const { pool, release } = await fullPool(bench, { callbacks: { slow: () => answer.promise } });
    const seen = bench.latch();
    pool.submit('askAndNote', { how: 'call', name: 'slow', seen }).cancel();
    await opened(seen);
    expect(notes(seen)).toEqual(['CancellationError']);
    answer.reject(new Error('late'));
    release();
    await pool.close();
    expect(bench.uncaught.splice(0)).toMatchObject([{ error: { message: 'late' } }]);
  });

  it('the subtasks of a task on its caller run on the threads, also after a shutdown', async (bench) => {
    const { pool, release } = await fullPool(bench);
    const outcomes = pool.submit('forkInTurn', [['descend', 3], ['fail', 'whole'], ['threadName']]);
    const inTurn = pool.submit('forkInTurn', [
      ['descend', 30, { priority: -1, orderKey: 'busy' }],
      ['fail', 'early'],
    ]);
    await pool.submit('forkAndForget', ['fail', 'unseen']);
    const closed = pool.close();
    release();
    expect(await outcomes).toMatchObject([3, { message: 'whole' }, 'test-1']);
    expect(await inTurn).toMatchObject([30, { message: 'early' }]);
    await closed;
    expect(bench.uncaught.splice(0)).toMatchObject([{ error: { message: 'unseen' }, taskName: 'forkAndForget' }]);
  });

  it('a task on its caller holds its orderKey, and whenIdle waits for it', async (bench) => {
    const { pool, release } = await fullPool(bench);
    const onCaller = await bench.occupy(pool, 'hold', { orderKey: 'k' });
    const order = [];
    const idle = pool.whenIdle().then(() => order.push('idle'));
    release();
    await (await pool.submitWhenReady('echo')).future;
    const next = pool.submitWhenReady('echo', 0, { orderKey: 'k' }).then(({ future }) => future);
    order.push('released');
    onCaller.release();
    expect(await onCaller.future).toBe('caller');
    await Promise.all([next, idle]);
    expect(order).toEqual(['released', 'idle']);
  });

  it('what cannot run on the caller is refused, with the reason', async (bench) => {
    const { pool, release } = await fullPool(bench);
    const reasonFor = async (options) => (await failureOf(pool.submit('echo', 0, options))).message;
    expect(await reasonFor({ threadKey: 1 })).toContain('it has a threadKey');
    expect(await reasonFor({ orderKey: 'busy' })).toContain('an earlier task has its orderKey');
    const stream = pool.stream('count', {}, { waitForRoom: false });
    expect(await failureOf(stream.next())).toBeInstanceOf(RejectedExecutionError);
    pool.pause();
    expect(await reasonFor({})).toContain('the pool is paused');
    release();
  });
}
