import { AsyncPoolExecutor } from '@threadwright/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CompletableFuture } from '../src/index.js';

const { allOf, anyOf, completedFuture } = CompletableFuture;
const fresh = (count) => Array.from({ length: count }, () => new CompletableFuture());
const LONG = 100_000;

describe('a future that would hold itself', () => {
  test.each([1, 2, 3, LONG])('fails in a ring of %i', async (length) => {
    const ring = fresh(length);
    for (const [at, future] of ring.entries()) expect(future.complete(ring[(at + 1) % length])).toBe(true);
    expect(() => ring.at(-1).getNow()).toThrow('completed with itself');
    await expect(ring.at(-Math.min(length, 3))).rejects.toThrow(TypeError);
  });

  test('fails when its timeout gives the value', async () => {
    const future = new CompletableFuture();
    await expect(future.completeOnTimeout(future, 1)).rejects.toThrow(TypeError);
  });

  test.each([
    ['whenComplete', (source) => source.whenComplete(() => {})],
    ['exceptionally', (source) => source.exceptionally(() => {})],
    ['anyOf', (source) => anyOf(source)],
    ['thenCompose', (source) => completedFuture().thenCompose(() => source)],
  ])('fails when %s passes the value on', (_, derive) => {
    const source = new CompletableFuture();
    const stage = derive(source);
    source.complete(stage);
    expect(() => stage.getNow()).toThrow(TypeError);
  });

  test('is not confused with one that holds another', async () => {
    let nest = completedFuture(1);
    expect(await completedFuture(nest)).toBe(1);
    for (let depth = 0; depth < LONG; depth++) nest = completedFuture(nest);
    expect(nest.isCompletedExceptionally()).toBe(false);
  });
});

describe('a stage that would wait for itself', () => {
  const io = new AsyncPoolExecutor();
  const forms = {
    thenCompose: (source, fn) => source.thenCompose(fn),
    handle: (source, fn) => source.handle(fn),
    thenComposeAsync: (source, fn) => source.thenComposeAsync(fn),
    'thenComposeAsync on a pool': (source, fn) => source.thenComposeAsync(io, fn),
  };
  const routes = {
    directly: (stage) => stage,
    'through its dependents': (stage) => stage.thenApply(String).thenApply(String),
    'through allOf': (stage) => allOf(new CompletableFuture(), stage),
    'through both inputs of anyOf': (stage) => anyOf(stage.thenApply(String), stage),
  };

  describe.each(Object.keys(forms))('in %s', (form) => {
    test.each(Object.keys(routes))('fails: %s', async (route) => {
      const source = new CompletableFuture();
      const stage = forms[form](source, () => routes[route](stage));
      source.complete();
      await expect(stage).rejects.toThrow(new TypeError('A stage returned its own future, or one that waits for it'));
    });
  });

  test.each([
    [2, 1],
    [LONG, 1],
    [LONG, -1],
  ])('fails in a ring of %i, stepping by %i', (length, step) => {
    const source = new CompletableFuture();
    const ring = Array.from({ length }, (_, at) => source.thenCompose(() => ring.at((at + step) % length)));
    source.complete();
    expect(ring.filter((stage) => stage.isCompletedExceptionally())).toHaveLength(length);
    for (const stage of ring) stage.exceptionally(() => {});
  });

  test('in a random graph, fails only where it must, and leaves nothing incomplete', () => {
    const node = fc.tuple(fc.constantFrom('value', 'all', 'any', 'any'), fc.nat(), fc.nat());
    const property = fc.property(fc.array(node, { minLength: 1, maxLength: 8 }), (plan) => {
      const pick = (list, picks) => picks.map((at) => list[at % plan.length]);
      const gates = fresh(plan.length);
      const stages = plan.map(([kind, ...picks], at) =>
        gates[at].thenCompose(() =>
          kind === 'value' ? completedFuture() : (kind === 'all' ? allOf : anyOf)(pick(stages, picks)),
        ),
      );
      for (const stage of stages) stage.exceptionally(() => {});
      for (const gate of gates) gate.complete();

      let canEnd = plan.map(() => false);
      for (const _ of plan) {
        canEnd = plan.map(
          ([kind, ...picks]) => kind === 'value' || pick(canEnd, picks)[kind === 'all' ? 'every' : 'some'](Boolean),
        );
      }
      expect(stages.every((stage) => stage.isDone())).toBe(true);
      expect(stages.some((stage) => stage.isCompletedExceptionally())).toBe(canEnd.includes(false));
    });
    fc.assert(property, { seed: 7, numRuns: 2000 });
  });
});
