import { setImmediate as nextTurn } from 'node:timers/promises';
import { CancellationError } from '@threadwright/core';
import fc from 'fast-check';
import { test } from 'vitest';
import { CompletableFuture } from '../src/index.js';

/** Stands in for a pool's future. */
function newTask() {
  const task = { cancelled: false };
  task.future = new Promise((resolve, reject) => {
    task.finish = resolve;
    task.reject = reject;
  });
  task.future.cancel = () => {
    task.cancelled = true;
    task.reject(new CancellationError());
    return true;
  };
  return task;
}

const steps = fc.array(
  fc.tuple(
    fc.constantFrom('task', 'apply', 'apply', 'both', 'handle', 'cancel', 'cancel', 'finish'),
    fc.nat(),
    fc.nat(),
  ),
  { maxLength: 40, size: 'max' },
);

test('in a random graph, a task is cancelled exactly when no live end leads to it', async () => {
  const property = fc.asyncProperty(steps, async (plan) => {
    const nodes = [];
    const add = (future, sources, task) => nodes.push({ future, sources, task });
    const liveDependentsOf = (node) => nodes.filter((other) => other.sources.includes(node) && !other.future.isDone());
    // A node that never had a dependent is an end that its owner may still await.
    const isNeeded = (node) =>
      !node.future.isDone() &&
      (!nodes.some((other) => other.sources.includes(node)) || liveDependentsOf(node).some(isNeeded));

    for (const [step, first, second] of [['task'], ...plan]) {
      const [a, b] = [first, second].map((pick) => nodes[pick % nodes.length]);
      const running = nodes.filter((node) => node.task && !node.future.isDone());
      if (step === 'task') {
        const task = newTask();
        add(CompletableFuture.from(task.future), [], task);
      } else if (step === 'apply') add(a.future.thenApply(String), [a]);
      else if (step === 'handle') add(a.future.handle(String), [a]);
      else if (step === 'both') add(a.future.thenCombine(b.future, String), [a, b]);
      else if (step === 'finish') a.task?.finish();
      else a.future.cancel();

      for (const node of running) {
        if (node.task.cancelled === isNeeded(node))
          throw new Error(`Task ${nodes.indexOf(node)} is wrong after ${step}`);
      }
      await nextTurn();
    }
  });
  await fc.assert(property, { seed: 20_240_602, numRuns: 2000 });
});
