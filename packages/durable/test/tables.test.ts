import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openEnvironment } from '../src/local/open.js';
import { Tables } from '../src/local/tables.js';
import { makeDirectory } from './support/harness.mjs';

const steps = fc.array(
  fc.record({
    action: fc.constantFrom('add', 'lease', 'done', 'release', 'reclaim'),
    holder: fc.constantFrom('one', 'other'),
    amount: fc.integer({ min: 1, max: 40 }),
  }),
  { minLength: 400, maxLength: 400 },
);

test('tasks that share rows are leased oldest first, and a lease that has ended changes nothing', async () => {
  const directory = makeDirectory();
  const tables = new Tables(await openEnvironment(directory), join(directory, 'data.mdb'));
  const byNumber = (a, b) => a - b;
  const numbersOf = (leases) => leases.map((lease) => Number(lease.entry.id));
  const waiting = [];
  const held = new Set();
  const granted = [];
  let added = 0;
  let serial = 0;
  const end = (leases, comeBack) => {
    const ended = leases.filter((lease) => held.delete(lease));
    if (comeBack) waiting.push(...numbersOf(ended));
  };
  const take = ({ action, holder, amount }) => {
    if (action === 'add') {
      const numbers = Array.from({ length: amount }, () => added++);
      tables.add(numbers.map((number) => ({ id: `${number}`, name: 'task', record: Buffer.of(1), attempts: 0 })));
      waiting.push(...numbers);
    } else if (action === 'lease') {
      const leases = tables.lease(amount, 0, holder, () => ({ slot: 0, serial: ++serial }));
      expect(numbersOf(leases)).toEqual(waiting.sort(byNumber).splice(0, amount));
      for (const lease of leases) held.add(lease);
      granted.push(...leases);
    } else if (action === 'reclaim') {
      tables.reclaim(holder, () => false);
      end(
        granted.filter((lease) => lease.holder === holder),
        true,
      );
    } else {
      const leases = granted.slice(-60).filter((_, index) => index % ((amount % 4) + 1) === 0);
      tables.settle(new Map(leases.map((lease) => [lease, { kind: action, started: false }])), 0);
      end(leases, action === 'release');
    }
  };
  try {
    for (const step of fc.sample(steps, { seed: 1, numRuns: 1 })[0]) {
      tables.root.transactionSync(() => take(step));
      expect(numbersOf(tables.leases()).sort(byNumber)).toEqual(numbersOf([...held]).sort(byNumber));
      expect(tables.size()).toBe(waiting.length + held.size);
    }
  } finally {
    await tables.root.close();
    rmSync(directory, { recursive: true });
  }
});

test.each([Array, Object])('rows are plain JSON, whatever toJSON is on the prototype of %o', async ({ prototype }) => {
  const directory = makeDirectory();
  const root = await openEnvironment(directory);
  const tables = new Tables(root, join(directory, 'data.mdb'));
  const entry = (key, attempts = 0) => ({ key, id: `é${key}`, name: '漢', attempts, crashed: false });
  const failure = { message: 'no 🙂' };
  let serial = 0;
  try {
    Object.defineProperty(prototype, 'toJSON', { value: () => 'replaced', configurable: true });
    try {
      root.transactionSync(() => {
        tables.add([1, 2, 3, 4].map((key) => ({ ...entry(key), record: Buffer.of(key) })));
        const [dead, delayed] = tables.lease(3, 0, 'one', () => ({ slot: 0, serial: ++serial }));
        const verdicts = new Map()
          .set(dead, { kind: 'bury', started: true, failure })
          .set(delayed, { kind: 'retry', delayMs: 5 });
        tables.settle(verdicts, 0);
      });
    } finally {
      delete prototype.toJSON;
    }
    const rowsOf = (name) => [...root.openDB(name, { encoding: 'json' }).getRange()].map(({ value }) => value);
    expect(['dead', 'delayed', 'leased', 'waiting'].map(rowsOf)).toEqual([
      [{ entry: entry(1, 1), failure }],
      [entry(2, 1)],
      [[{ entry: entry(3), holder: 'one', slot: 0, serial: 3, row: 'one 1' }]],
      [[entry(4)]],
    ]);
  } finally {
    await root.close();
    rmSync(directory, { recursive: true });
  }
});
