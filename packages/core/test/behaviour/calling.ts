import { AsyncLocalStorage } from 'node:async_hooks';
import { CancellationError, ThreadCrashError, TimeoutError } from '@threadwright/core';
import { ArrayQueue } from '@threadwright/queues';
import { expect } from 'vitest';
import { notes, until } from '../support/latch.mjs';
import { collect, deferred, failureOf, range, type Subject, testsOn } from './bench.js';

/** A callback that answers when the test says so. */
function slowCallback() {
  const [asked, answer] = [deferred(), deferred()];
  const slow = () => {
    asked.resolve();
    return answer.promise;
  };
  return { callbacks: { slow, echo: (value) => value }, asked: asked.promise, answer };
}

export function calling(subject: Subject): void {
  const it = testsOn(subject);

  for (const how of ['call', 'callSync']) {
    const ask = (pool, name, input, options) => pool.submit('ask', { how, name, input }, options);

    it(`${how} gives the result of a sync or async callback, small or large`, async ({ start }) => {
      const pool = start({ callbacks: { now: (value) => [value], later: async (value) => [value] } });
      for (const input of [undefined, 7, new Map([['a', 1n]]), 'x'.repeat(3 << 20)])
        for (const name of ['now', 'later']) expect(await ask(pool, name, input)).toEqual([input]);
    });

    it(`${how} finds a task's callbacks before the pool's, and only own properties`, async ({ start }) => {
      const pool = start({ callbacks: { both: () => 'pool', ofPool: () => 'pool' } });
      const callbacks = { __proto__: { inherited: () => 'task' }, both: () => 'task' };
      expect(await ask(pool, 'both', 0, { callbacks })).toBe('task');
      expect(await ask(pool, 'ofPool', 0, { callbacks })).toBe('pool');
      expect(await ask(pool, 'both')).toBe('pool');
      for (const name of ['inherited', 'constructor', '__proto__', 'missing']) {
        expect(await failureOf(ask(pool, name, 0, { callbacks }))).toMatchObject({
          code: 'ERR_THREADWRIGHT_UNKNOWN_CALLBACK',
          message: `The owner has no callback "${name}". Its callbacks are: both, ofPool`,
        });
      }
    });

    it(`${how} throws the callback's error, whole`, async ({ start }) => {
      const thrown = Object.assign(new RangeError('no such user', { cause: new Error('gone') }), { code: 'E_USER' });
      const throws = () => {
        throw thrown;
      };
      const pool = start({ callbacks: { throws, rejects: async () => throws() } });
      for (const name of ['throws', 'rejects']) {
        expect(await pool.submit('askAndCatch', { how, name })).toMatchObject({
          isRangeError: true,
          error: { message: 'no such user', code: 'E_USER', stack: thrown.stack, cause: { message: 'gone' } },
        });
      }
    });

    it(`${how} says which value cannot be copied, and the next call works`, async ({ start }) => {
      const pool = start({ callbacks: { bad: () => ({ format() {} }), echo: (value) => value } });
      expect((await failureOf(pool.submit('askWithFunction', { how, name: 'echo' }))).message).toBe(
        'In the input of callback "echo", a function at .format cannot be copied',
      );
      expect((await failureOf(ask(pool, 'bad'))).message).toBe(
        'In the result of callback "bad", a function at .format cannot be copied',
      );
      expect(await ask(pool, 'echo', 1)).toBe(1);
    });

    it(`${how} runs a callback in the async context of the submission`, async ({ start }) => {
      const storage = new AsyncLocalStorage();
      const callbacks = { store: () => storage.getStore() };
      const pool = storage.run('pool', () => start({ callbacks, queue: new ArrayQueue(2) }));
      const input = { how, name: 'store' };
      const ways = {
        submit: () => pool.submit('ask', input),
        own: () => ask(pool, 'own', 0, { callbacks: { own: callbacks.store } }),
        subtask: () => pool.submit('fork', { calls: [['ask', input]] }),
        submitWhenReady: async () => (await pool.submitWhenReady('ask', input)).future,
        invokeAny: () => pool.invokeAny('ask', [input]),
        map: () => collect(pool.map('ask', [input, input, input], { ahead: 1 })),
        stream: () => collect(pool.stream('askAndYield', input)),
        broadcast: () => pool.broadcast('ask', input),
      };
      const seen = await Promise.all(Object.entries(ways).map(([name, way]) => storage.run(name, way)));
      expect(seen.map((stores) => [...new Set([stores].flat())].join())).toEqual(Object.keys(ways));
    });

    for (const interrupt of ['cancel', 'timeoutMs', 'shutdownNow']) {
      it(`${interrupt} ends a ${how}, and the late answer harms nothing`, async ({ start, latch, exits }) => {
        const { callbacks, asked, answer } = slowCallback();
        const pool = start({ callbacks, interruptGraceMs: Infinity });
        const seen = latch();
        const options = interrupt === 'timeoutMs' ? { timeoutMs: 50 } : {};
        const future = pool.submit('askAndNote', { how, name: 'slow', seen }, options);
        const failure = failureOf(future);
        await Promise.race([asked, failure]);
        if (interrupt === 'cancel') future.cancel();
        if (interrupt === 'shutdownNow') pool.shutdownNow();
        const error = await failure;
        expect(error).toBeInstanceOf(interrupt === 'timeoutMs' ? TimeoutError : CancellationError);
        await pool.whenIdle();
        expect(notes(seen)).toEqual([error.name]);
        answer.resolve('late');
        if (interrupt !== 'shutdownNow') expect(await ask(pool, 'echo', 'next')).toBe('next');
        await pool.close();
        expect(exits).toMatchObject([{ reason: 'shutdown' }]);
      });
    }

    it(`a callback that fails after its ${how} was interrupted is reported`, async ({ start, uncaught }) => {
      const { callbacks, asked, answer } = slowCallback();
      const pool = start({ callbacks });
      const future = ask(pool, 'slow');
      await asked;
      future.cancel();
      await pool.whenIdle();
      answer.reject(new Error('late'));
      await until(() => uncaught.length > 0);
      expect(uncaught.splice(0)).toMatchObject([{ error: { message: 'late' } }]);
    });

    it(`${how} works during a graceful shutdown, and a callback may use the pool`, async ({ start }) => {
      const pool = start({
        corePoolSize: 2,
        callbacks: { relay: (value) => pool.submit('echo', value), one: () => 1 },
      });
      expect(await ask(pool, 'relay', 'relayed')).toBe('relayed');
      const futures = range(20).map(() => ask(pool, 'one'));
      expect(await pool.shutdownGracefully()).toMatchObject({ terminated: true, unstarted: [], interrupted: [] });
      expect(await Promise.all(futures)).toEqual(Array(20).fill(1));
    });
  }

  it('calls that are answered out of order each get their own answer', async ({ start }) => {
    const answers = [];
    const inputs = range(5000).map((number) => String(number).repeat(number % 1000 === 0 ? 100_000 : 20));
    const reversed = (input) =>
      new Promise((resolve) => {
        if (answers.push(() => resolve(input)) === inputs.length) for (const answer of answers.reverse()) answer();
      });
    expect(await start({ callbacks: { reversed } }).submit('askAtOnce', { name: 'reversed', inputs })).toEqual(inputs);
  });

  it("call and callSync mix on a shared thread, and each sees its own task's callbacks", async ({ start }) => {
    const pool = start({ tasksPerThread: 8 });
    const futures = range(200).map((number) =>
      pool.submit(
        'ask',
        { how: number % 3 ? 'call' : 'callSync', name: 'own' },
        { callbacks: { own: async () => number } },
      ),
    );
    expect(await Promise.all(futures)).toEqual(range(200));
  });

  it("a broadcast that is replayed calls back in no request's async context", async ({ start }) => {
    const storage = new AsyncLocalStorage();
    const stores = [];
    const pool = start({ callbacks: { store: () => stores.push(storage.getStore()) } });
    await storage.run('first', () => pool.broadcast('ask', { name: 'store' }));
    await storage.run('second', () => pool.recycleThreads());
    expect(stores).toEqual(['first', undefined]);
  });

  it('a callback that fails after its thread has died is reported', async ({ start, uncaught }) => {
    const { callbacks, asked, answer } = slowCallback();
    const pool = start({ callbacks, tasksPerThread: 2 });
    const failure = failureOf(pool.submit('ask', { name: 'slow' }));
    await asked;
    await failureOf(pool.submit('exit', 1));
    expect(await failure).toBeInstanceOf(ThreadCrashError);
    answer.reject(new Error('late'));
    await until(() => uncaught.length > 0);
    expect(uncaught.splice(0)).toMatchObject([{ error: { message: 'late' }, taskName: 'ask' }]);
  });

  it('the context of a task that has ended can ask for nothing', async ({ start }) => {
    const pool = start({ callbacks: { echo: expect.unreachable } });
    await pool.submit('keepContext');
    for (const member of ['call', 'callSync', 'submit'])
      expect((await failureOf(pool.submit('useKeptContext', member))).message).toMatch(/"keepContext".*had ended/);
  });
}
