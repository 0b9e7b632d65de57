import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TASK_TRANSITIONS } from '../../src/pool/task.js';
import { WORKER_TRANSITIONS } from '../../src/pool/worker.js';
import { typeErrors } from '../support/type-errors.js';
import { Model, transitionsSeen } from './model.js';
import { scenario } from './scenario.js';

const listed = (kind, table) =>
  Object.entries(table).flatMap(([from, targets]) => targets.map((to) => `${kind} ${from} -> ${to}`));

test('the fake backend and clock implement the real interfaces', () => {
  expect(typeErrors(new URL('./fakes.ts', import.meta.url))).toBe('');
});

test('in any order of events, each task runs at most once and ends once, no error is lost, and the pool terminates', async () => {
  const { MODEL_SEED = 20270104, MODEL_RUNS = 1500 } = process.env;
  const property = fc.asyncProperty(scenario, (drawn) => new Model(drawn).play());
  await fc.assert(property, { seed: Number(MODEL_SEED), numRuns: Number(MODEL_RUNS) });
  // So the tables list no more than can happen, and the scenarios reach all of it.
  expect(transitionsSeen).toEqual(
    new Set([...listed('task', TASK_TRANSITIONS), ...listed('thread', WORKER_TRANSITIONS)]),
  );
}, 3_600_000);
