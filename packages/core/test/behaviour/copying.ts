import { randomFillSync } from 'node:crypto';
import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { MessageChannel } from 'node:worker_threads';
import { MAX_VALUE_BYTES, MAX_VALUE_DEPTH } from '@threadwright/core';
import { expect } from 'vitest';
import { digest, nest } from '../support/value-tasks.mjs';
import { failureOf, range, type Subject, testsOn } from './bench.js';

const UNCOPYABLE = { name: 'DataCloneError', code: 'ERR_THREADWRIGHT_UNCOPYABLE' };

export function copying(subject: Subject): void {
  const it = testsOn(subject);

  it('an input that cannot be copied fails that task alone, and says what and where', async ({ start }) => {
    const pool = start();
    const futures = [pool.submit('echo', 1), failureOf(pool.submit('echo', { rows: [{ format() {} }] }))];
    const [before, error, after] = await Promise.all([...futures, pool.submit('echo', 2)]);
    expect([before, error, after]).toMatchObject([1, UNCOPYABLE, 2]);
    expect(error.message).toMatch(/input of task "echo".*a function at \.rows\[0\]\.format/);
  });

  it('a result that cannot be copied fails that task alone, and says what and where', async ({ start }) => {
    const pool = start();
    const error = await failureOf(pool.submit('returnUncopyable'));
    expect(error).toMatchObject(UNCOPYABLE);
    expect(error.message).toMatch(/result of task "returnUncopyable".*a function at \.rows\[0\]\.format/);
    expect(await failureOf(pool.submit('returnThrowingGetter'))).toMatchObject({ message: 'no total' });
    const stream = pool.stream('yieldUncopyable');
    expect((await stream.next()).value).toBe(1);
    expect(await failureOf(stream.next())).toMatchObject(UNCOPYABLE);
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it('an input is copied at submission', async ({ start }) => {
    const pool = start();
    for (const length of [8, 100_000, 1 << 20]) {
      const input = { list: [1], bytes: Buffer.alloc(length, 1) };
      const future = pool.submit('echo', input);
      input.list.push(2);
      input.bytes.fill(2);
      const { list, bytes } = await future;
      expect([list, Buffer.isBuffer(bytes), bytes.equals(Buffer.alloc(length, 1))]).toEqual([[1], true, true]);
    }
  });

  it('values of mixed sizes each come back to their own task', async ({ start }) => {
    const pool = start({ corePoolSize: 2 });
    const inputs = range(400).map((index) => randomFillSync(Buffer.alloc(2 ** (index % 20) + index)));
    const results = await Promise.all(inputs.map((input) => pool.submit('echo', input)));
    expect(results.map(digest)).toEqual(inputs.map(digest));
  });

  it('long texts and large graphs each come back to their own task, also when queued', async ({ start, occupy }) => {
    const pool = start();
    const held = await occupy(pool);
    const inputs = range(60).map((index) => {
      const length = [300_000, 1 << 20, 3_500_000, 5 << 20, 10][index % 5] + index;
      if (index % 7 === 0) return range(length >> 5).map((number) => number + index / 2);
      const text = `${index}`.padEnd(length, index % 3 === 0 ? 'é日' : 'text ');
      return index % 2 === 0 ? text : { text };
    });
    const futures = inputs.map((input) => pool.submit('echo', input));
    held.release();
    for (const [index, future] of futures.entries()) expect(isDeepStrictEqual(await future, inputs[index])).toBe(true);
  });

  it('a large transfer that waits in the queue arrives whole, and can be cancelled', async ({ start, occupy }) => {
    const pool = start();
    const held = await occupy(pool);
    const inputs = range(3).map((index) => new Uint8Array(32 << 20).fill(index + 1));
    const expected = inputs.map(digest);
    const futures = inputs.map((bytes) => pool.submit('digest', bytes, { transfer: [bytes.buffer] }));
    expect([inputs.map(({ length }) => length), futures[1].cancel()]).toEqual([[0, 0, 0], true]);
    held.release();
    expect([await futures[0], await futures[2]]).toEqual([expected[0], expected[2]]);
  });

  for (const length of [16, 1 << 20, 32 << 20]) {
    it(`a transfer of ${length} bytes detaches the input at submission`, async ({ start }) => {
      const bytes = randomFillSync(new Uint8Array(length));
      const expected = digest(bytes);
      const future = start().submit('digest', bytes, { transfer: [bytes.buffer] });
      expect(bytes.length).toBe(0);
      expect(await future).toBe(expected);
    });

    it(`a transfer of ${length} bytes detaches the result in its thread`, async ({ start }) => {
      const pool = start();
      const { bytes } = await pool.submit('moveOut', length);
      expect(digest(bytes)).toBe(digest(Buffer.alloc(length, 7)));
      expect(await pool.submit('lengthLeftBehind')).toBe(0);
    });

    it(`a refusal detaches none of ${length} bytes, and shutdownNow gives them back`, async ({ start, occupy }) => {
      const pool = start();
      pool.reconfigure({ queueCapacity: 1 });
      await occupy(pool, 'awaitSignal');
      const [queued, refused] = range(2).map(() => new Uint8Array(length).fill(7));
      pool.execute('digest', queued, { transfer: [queued.buffer] });
      await failureOf(pool.submit('digest', refused, { transfer: [refused.buffer] }));
      expect([queued.length, refused.length]).toEqual([0, length]);
      expect(digest(pool.shutdownNow()[0].input)).toBe(digest(refused));
    });
  }

  it('a bad transfer list fails that task alone', async ({ start }) => {
    const pool = start();
    expect((await failureOf(pool.submit('echo', 1, { transfer: [{}] }))).message).toMatch(/transfer/i);
    expect((await failureOf(pool.submit('moveBadly'))).message).toMatch(/transfer/i);
    expect(await pool.submit('threadName')).toBe('test-1');
  });

  it('a 256 MiB buffer goes there and back', async ({ start }) => {
    const bytes = Buffer.alloc(256 << 20, 'a pattern of odd length');
    expect(bytes.equals(await start().submit('echo', bytes))).toBe(true);
  });

  it('an input past the size limit is refused, and the error gives the limit', async ({ start }) => {
    // Memory that is never written costs nothing.
    const error = await failureOf(start().submit('echo', new ArrayBuffer(MAX_VALUE_BYTES + 1)));
    expect(error).toMatchObject(UNCOPYABLE);
    expect(error.message.replaceAll(',', '')).toContain(String(MAX_VALUE_BYTES));
  });

  it('nesting works up to the limit, and is refused past it, in both directions', async ({ start }) => {
    const pool = start();
    // An input that travels with an attachment is one level down.
    const deepest = subject.inputsByMessage ? MAX_VALUE_DEPTH - 1 : MAX_VALUE_DEPTH;
    let depth = 0;
    for (let value = await pool.submit('echo', nest(deepest)); value !== null; value = value.inner) depth++;
    expect(depth).toBe(deepest);
    expect(await failureOf(pool.submit('echo', nest(MAX_VALUE_DEPTH + 1)))).toMatchObject(UNCOPYABLE);
    expect(await failureOf(pool.submit('nest', MAX_VALUE_DEPTH + 1))).toMatchObject(UNCOPYABLE);
  });

  if (subject.sharesMemory) {
    it('shared memory stays shared, and a port can be transferred', async ({ start }) => {
      const pool = start();
      const words = new Int32Array(new SharedArrayBuffer(4));
      await pool.submit('addShared', words);
      expect(words[0]).toBe(1);
      const { port1, port2 } = new MessageChannel();
      pool.execute('greetThroughPort', port2, { transfer: [port2] });
      expect(await once(port1, 'message')).toEqual(['hello']);
    });
  } else {
    it('shared memory fails that task alone', async ({ start }) => {
      const pool = start();
      const error = await failureOf(pool.submit('addShared', new Int32Array(new SharedArrayBuffer(4))));
      expect(error.message).toMatch(/SharedArrayBuffer|shared memory/);
      expect(await pool.submit('threadName')).toBe('test-1');
    });
  }
}
