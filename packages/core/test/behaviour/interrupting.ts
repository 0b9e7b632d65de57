import { CancellationError, TimeoutError } from '@threadwright/core';
import { expect } from 'vitest';
import { notes, opened } from '../support/latch.mjs';
import { failureOf, type Subject, testsOn } from './bench.js';

/** Each submits a task, interrupts it once it runs, and gives its future's error. */
const INTERRUPTS = {
  async cancel(pool, name, latches) {
    const future = pool.submit(name, latches);
    await opened(latches.started);
    expect(future.cancel()).toBe(true);
    return failureOf(future);
  },
  async signal(pool, name, latches) {
    const controller = new AbortController();
    const future = pool.submit(name, latches, { signal: controller.signal });
    await opened(latches.started);
    controller.abort();
    return failureOf(future);
  },
  timeoutMs: (pool, name, latches) => failureOf(pool.submit(name, latches, { timeoutMs: 100 })),
  async shutdownNow(pool, name, latches) {
    const future = pool.submit(name, latches);
    await opened(latches.started);
    pool.shutdownNow();
    return failureOf(future);
  },
};

export function interrupting(subject: Subject): void {
  const it = testsOn(subject);

  for (const [how, interrupt] of Object.entries(INTERRUPTS)) {
    const expected = how === 'timeoutMs' ? TimeoutError : CancellationError;

    for (const [name, as] of [
      ['awaitSignal', 'context.signal'],
      ['pollInterrupt', 'throwIfInterrupted() in a synchronous loop'],
    ]) {
      it(`${how} reaches a running task as ${as}, and the thread lives on`, async ({ start, latch, exits }) => {
        const pool = start({ interruptGraceMs: Infinity });
        const latches = { started: latch(), seen: latch() };
        const error = await interrupt(pool, name, latches);
        expect(error).toBeInstanceOf(expected);
        await pool.close();
        expect(notes(latches.seen)).toEqual([error.name]);
        expect(exits).toMatchObject([{ name: 'test-1', reason: 'shutdown' }]);
      });
    }

    it(`a task that ignores ${how} loses its thread`, async ({ start, latch, exits }) => {
      const pool = start({ interruptGraceMs: 20 });
      expect(await interrupt(pool, 'spin', { started: latch() })).toBeInstanceOf(expected);
      if (how !== 'shutdownNow') expect(await pool.submit('threadName')).toBe('test-2');
      await pool.close();
      expect(exits.find((exit) => exit.name === 'test-1').reason).toBe('killed');
    });
  }
}
