import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { AsyncPoolExecutor, CancellationError, TimeoutError } from '@threadwright/core';
import { afterAll, describe, expect, test } from 'vitest';
import { CompletableFuture } from '../src/index.js';

// jdk/RecordOutcomes.java made this record, and describes its format.
const record = readFileSync(new URL('./jdk/outcomes.tsv', import.meta.url), 'utf8')
  .split(/\r?\n/)
  .filter((line) => line !== '' && !line.startsWith('#'))
  .map((line) => line.split('\t'));
const stages = [...new Set(record.map(([stage]) => stage))].filter((stage) => stage !== 'self');
const linesOf = (stage) => record.filter(([name]) => name === stage);

const actions = {
  complete: (future, name) => future.complete(name),
  fail: (future, name) => future.completeExceptionally(new Error(name)),
  cancel: (future) => future.cancel(),
  failWithCancellation: (future) => future.completeExceptionally(new CancellationError()),
  orTimeout: (future) => future.orTimeout(1).handle(() => true),
  completeOnTimeout: (future) => future.completeOnTimeout('fallback', 1).handle(() => true),
};

function show(value) {
  if (value instanceof CancellationError) return '!cancellation';
  if (value instanceof TimeoutError) return '!timeout';
  // Java's allOf has no value, where ours has those of its inputs.
  if (value === undefined || String(value) === 'a,b') return 'null';
  return value instanceof Error ? `!${value.message}` : value;
}

function stateOf(future) {
  if (future.isCancelled()) return 'cancelled';
  if (!future.isDone()) return 'pending';
  try {
    const value = future.getNow();
    return future.isCompletedExceptionally() ? 'a value and a failure' : show(value);
  } catch (error) {
    return future.isCompletedExceptionally() ? show(error) : 'an error but no failure';
  }
}

/** Returns the line that the recorder would print. Without `rest`, every event must take effect before it returns. */
async function replay([stage, callback, events], { suffix = '', executor = [], rest } = {}) {
  const futures = { a: new CompletableFuture(), b: new CompletableFuture(), inner: new CompletableFuture() };
  // Many lines leave a failure unobserved on purpose.
  for (const future of Object.values(futures)) future.exceptionally(show);
  const calls = [];
  const call = (...args) => {
    calls.push(`(${args.slice(0, args.length - executor.length).map(show)})`);
    if (callback === 'throws') throw new Error('callback');
    return stage.endsWith('Compose') ? futures.inner : 'result';
  };
  const states = [];
  for (const event of events.split(' ')) {
    const [name, action] = event.split('.');
    if (event === 'attach') {
      const other = events.includes('b.') ? [futures.b] : [];
      futures.out = stage.endsWith('Of')
        ? CompletableFuture[stage](futures.a, futures.b)
        : futures.a[stage + suffix](...other, ...executor, call);
      futures.out.exceptionally(show);
    } else actions[action](futures[name], name);
    if (rest) await rest();
    states.push(futures.out ? stateOf(futures.out) : '-');
  }
  return [stage, callback, events, states.join(' '), calls.join(' ') || '-'];
}

test('the record covers every stage', () => {
  expect(stages).toHaveLength(16);
  expect(record).toHaveLength(1638);
});

test.each(stages)('%s does what the JDK does', async (stage) => {
  for (const line of linesOf(stage)) expect(await replay(line)).toEqual(line);
});

test('completing a future twice does what the JDK does', async () => {
  for (const [, , events, expected] of linesOf('self')) {
    const future = new CompletableFuture();
    const states = [];
    for (const event of events.split(' ')) {
      const returned = actions[event.slice(2)](future, 'a');
      future.exceptionally(show);
      states.push(`${await returned},${stateOf(future)}`);
    }
    expect(states.join(' '), events).toBe(expected);
  }
});

describe.each(stages.filter((stage) => !stage.endsWith('Of')))('%sAsync does what the JDK does', (stage) => {
  const pool = new AsyncPoolExecutor({ maximumPoolSize: 1 });
  afterAll(() => pool.close());

  async function rest() {
    do await nextTurn();
    while (pool.stats().taskCount > pool.stats().completedTaskCount);
  }

  test.each([
    ['on a pool', [pool]],
    ['without a pool', []],
  ])('%s', async (_, executor) => {
    for (const line of linesOf(stage)) expect(await replay(line, { suffix: 'Async', executor, rest })).toEqual(line);
  });
});
