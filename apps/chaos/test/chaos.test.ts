import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { CancellationError, TimeoutError } from '@threadwright/core';
import { describe, expect, it } from 'vitest';
import { Ledger } from '../src/ledger.js';
import { memoryTrend } from '../src/memory.js';

const main = fileURLToPath(new URL('../dist/main.js', import.meta.url));
const chaos = (...args) => spawnSync(process.execPath, ['--expose-gc', main, ...args], { encoding: 'utf8' });

it('a short seeded run passes every check', () => {
  const { status, stdout, stderr } = chaos('--tasks', '100000', '--kills', '20', '--seed', '1');
  expect({ status, stderr }, stdout).toEqual({ status: 0, stderr: '' });
  expect(stdout.match(/^Running .* on (threads|processes), \d/gm)).toHaveLength(4);
  for (const outcome of ['returned', 'threw', 'cancelled', 'timedOut', 'crashed'])
    expect(stdout).toMatch(new RegExp(` [1-9][\\d,]* ${outcome}`));
}, 180_000);

it('a bad option is named', () => {
  expect(chaos('--tasks', 'many')).toMatchObject({ status: 2, stderr: expect.stringContaining('--tasks must be') });
});

describe('the ledger', () => {
  const plan = { job: { id: 0 }, payloadLength: 2 };
  const answer = { id: 0, payload: new Uint32Array(2) };
  const started = { startedAt: 1 };
  const faultsIn = (ledger, runs) => Object.entries(ledger.audit(runs)).filter(([, count]) => count > 0);
  const reporting = (values) => (ledger) => {
    for (const value of values) ledger.progressed(0, value);
    ledger.fulfilled({ ...plan, job: { id: 0, behaviour: 'progress' } }, answer);
  };

  it.each([
    [undefined, {}],
    ['lost', { settle() {} }],
    ['lost', { ends: [] }],
    ['run twice', { runs: [0, 0] }],
    ['run twice', { runs: [0, ~0, ~0] }],
    ['ended twice', { ends: [started, started] }],
    ["with another's result", { runs: [] }],
    ["with another's result", { settle: (ledger) => ledger.fulfilled(plan, { ...answer, id: 1 }) }],
    ["with another's result", { settle: (ledger) => ledger.fulfilled(plan, { id: 0, payload: Uint32Array.of(0, 1) }) }],
    ["with another's result", { settle: (ledger) => ledger.rejected(plan, { id: 1 }) }],
    ['run, but reported as never started', { ends: [{}] }],
    [undefined, { settle: reporting([0, 1, 2]) }],
    ['with progress missing, late or out of order', { settle: reporting([0, 1]) }],
    ['with progress missing, late or out of order', { settle: reporting([0, 1, 1]) }],
    ['failed for no reason', { settle: (ledger) => ledger.rejected(plan, new CancellationError()) }],
    ['failed for no reason', { settle: (ledger) => ledger.rejected(plan, new TimeoutError()) }],
  ])('finds the fault %s in case %#', (fault, history) => {
    const { runs = [0], ends = [started], settle = (ledger) => ledger.fulfilled(plan, answer) } = history;
    const ledger = new Ledger(1, false);
    settle(ledger);
    for (const end of ends) ledger.ended(0, undefined, end);
    expect(faultsIn(ledger, runs)).toEqual(fault === undefined ? [] : [[fault, 1]]);
  });

  it.each([
    [undefined, [0, 0, 1], [1, 10, 1]],
    ['out of order for their orderKey', [1, 0, 1], [0, 10, 1]],
    ['out of order for their orderKey', [0, 0, 1], [1, 5, 1]],
    ['away from the slot of their threadKey', [0, 0, 1], [1, 10, 2]],
  ])('finds the fault %s of two tasks with one key in case %#', (fault, ...tasks) => {
    const ledger = new Ledger(2, false);
    for (const [id, startedAt, slot] of tasks) {
      ledger.fulfilled({ job: { id }, threadKey: 7 }, { id, slot });
      ledger.ended(id, 7, { startedAt, endedAt: startedAt + 10 });
    }
    expect(faultsIn(ledger, [0, 1])).toEqual(fault === undefined ? [] : [[fault, 1]]);
  });
});

it('steady growth of memory fails, and warm-up and spikes do not', () => {
  const isFlat = (mebibytes) =>
    memoryTrend(
      mebibytes.map((size) => ({ heap: size * 2 ** 20 })),
      'heap',
    ).isFlat;
  expect(isFlat([10, 12, 14, 16, 18, 20, 22, 24])).toBe(false);
  expect(isFlat([1, 5, 10, 10, 10, 10, 50, 10])).toBe(true);
});
