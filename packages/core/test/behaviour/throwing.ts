import { inspect } from 'node:util';
import { registerErrorClass } from '@threadwright/core';
import { expect } from 'vitest';
import { failureOf, type Subject, testsOn } from './bench.js';

export function throwing(subject: Subject): void {
  const it = testsOn(subject);

  it("an error arrives as its built-in class, with the thread's stack", async ({ start }) => {
    const pool = start();
    for (const type of [Error, TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError, DOMException]) {
      const error = await failureOf(pool.submit('throwBuiltIn', type.name));
      expect([error.constructor, error.message]).toEqual([type, 'built in']);
      expect(error.stack).toMatch(/throwBuiltIn.*failing-tasks\.mjs:\d+/);
    }
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it('an error keeps its name, code, own properties, cause chain and errors', async ({ start }) => {
    const error = await failureOf(start().submit('throwDetailed'));
    expect(error).toBeInstanceOf(TypeError);
    expect([error.name, error.code, error.status, error.ids]).toEqual(['Renamed', 'E_OUTER', 422, new Set([1n])]);
    expect(error.self).toBe(error);
    expect(error.cause).toBeInstanceOf(AggregateError);
    expect(error.cause.errors).toMatchObject([expect.any(RangeError), 'plain']);
    expect(error.cause.errors[0].code).toBe('E_ROOT');
    expect(error.cause.cause).toBeInstanceOf(DOMException);
    expect(error.cause.cause.name).toBe('NotFoundError');
  });

  it("an error of Node's keeps its fields", async ({ start, latch }) => {
    const path = latch();
    expect(await failureOf(start().submit('readMissing', path))).toMatchObject({
      code: 'ENOENT',
      syscall: 'open',
      path,
    });
  });

  it('a registered class is restored, also for a subclass and a cause', async ({ start }) => {
    class QuotaError extends Error {}
    registerErrorClass(QuotaError);
    const pool = start();
    for (const kind of ['QuotaError', 'DiskQuotaError']) {
      const error = await failureOf(pool.submit('throwCustom', kind));
      expect(error).toBeInstanceOf(QuotaError);
      expect(error.cause).toBeInstanceOf(QuotaError);
      expect([error.name, error.message, error.limit]).toEqual(['QuotaError', 'over', 5]);
    }
    const stranger = await failureOf(pool.submit('throwCustom', 'StrangerError'));
    expect([stranger.constructor, stranger.name]).toEqual([RangeError, 'StrangerError']);
  });

  it('any value can be thrown', async ({ start }) => {
    const pool = start();
    for (const value of [undefined, null, false, 0, Number.NaN, '', 'text', 1n, { code: 7 }, [1], Buffer.from('b')])
      expect(await failureOf(pool.submit('throwValue', value))).toStrictEqual(value);
  });

  it('a thrown value that cannot be copied is described', async ({ start }) => {
    const pool = start();
    for (const [kind, text] of [
      ['function', 'retry'],
      ['symbol', 'odd'],
      ['promise', 'Promise'],
      ['revoked proxy', 'Proxy'],
      ['error that holds a function', 'kept'],
      ['error whose getter throws', 'kept'],
      ['error that holds shared memory', 'kept'],
    ]) {
      const [{ status, reason }] = await pool.invokeAll('throwAwkward', [kind]);
      expect([status, inspect(reason)], kind).toEqual(['rejected', expect.stringContaining(text)]);
    }
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it('an unknown name fails that task alone, and lists the tasks', async ({ start }) => {
    const pool = start();
    for (const name of ['ecko', 'constructor', '__proto__', 'toString', '', 'long'.repeat(100)]) {
      const [error, next] = await Promise.all([failureOf(pool.submit(name)), pool.submit('threadName')]);
      expect(error).toMatchObject({ name: 'TypeError', code: 'ERR_THREADWRIGHT_UNKNOWN_TASK' });
      expect(error.message).toContain(`"${name}"`);
      expect(error.message).toContain('echo');
      expect(next).toBe('test-1');
    }
    expect((await failureOf(pool.submit(undefined))).message).toContain('must be a string');
  });

  for (const [what, name, input, options] of [
    ['an error', 'fail', 'boom'],
    ['a thrown undefined', 'throwValue', undefined],
    ['a crash', 'exit', 1],
    ['a timeout', 'pollInterrupt', {}, { timeoutMs: 5 }],
    ['an unknown name', 'missing'],
    ['an input that cannot be copied', 'echo', () => {}],
    ['a result that cannot be copied', 'returnUncopyable'],
  ]) {
    it(`${what} reaches the future or onUncaughtError, and afterExecute`, async ({ start, latch, uncaught }) => {
      const ends = [];
      const pool = start({ interruptGraceMs: Infinity, plugins: [{ afterExecute: (_, end) => void ends.push(end) }] });
      const given = options === undefined ? input : { seen: latch() };
      const error = await failureOf(pool.submit(name, given, options));
      expect(uncaught).toEqual([]);
      pool.execute(name, given, options);
      await pool.close();
      const reports = uncaught.splice(0);
      expect(reports).toMatchObject([{ poolName: 'test', taskName: name }]);
      expect(ends.map((end) => end.status)).toEqual(['failed', 'failed']);
      expect(ends[0].error).toBe(error);
      expect(ends[1].error).toBe(reports[0].error);
      expect(pool.stats()).toMatchObject({ failedTaskCount: 2, uncaughtErrorCount: 1 });
    });
  }

  it('a failure that map never delivers goes to onUncaughtError', async ({ start, uncaught }) => {
    const pool = start();
    const results = pool.map('throwUnlessZero', [0, 'undelivered']);
    await results.next();
    await pool.submit('echo');
    await results.return();
    expect(uncaught.splice(0)).toMatchObject([{ error: 'undelivered' }]);
  });

  it('a failure that invokeAny never delivers goes to onUncaughtError', async ({ start, uncaught }) => {
    expect(await start().invokeAny('throwUnlessZero', ['undelivered', 0])).toBe(0);
    expect(uncaught.splice(0)).toMatchObject([{ error: 'undelivered' }]);
  });
}
