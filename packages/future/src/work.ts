import { inspect } from 'node:util';
import { type BatchOptions, CancellationError, type TaskContext, type TaskOptions } from '@threadwright/core';
import { type Outcome, observe, type Stage, stageOf } from './graph/stage.js';
import type { Recipe } from './recipes.js';

/** Starts what a stage does with its source's outcome, and returns the result or a promise of it. */
export type Work = (recipe: Recipe, source: Outcome, stage: Stage) => unknown;

type Callback = (...args: unknown[]) => unknown;

interface Submitter {
  submit(...args: unknown[]): Promise<unknown>;
}

/** Work that runs at once, inside whatever completes the source. */
export function inline(callback: unknown): Work {
  if (typeof callback !== 'function') throw new TypeError(`A stage needs a function, but got ${inspect(callback)}`);
  return (recipe, source) => callback(...recipe.argumentsOf(source));
}

/** Work from the arguments of an `...Async` method: an executor with a task name or a closure, or a closure alone. */
export function elsewhere([executor, job, options]: readonly unknown[]): Work {
  if (typeof executor === 'function' && job === undefined) {
    return (recipe, source) => Promise.resolve().then(() => release(executor(...recipe.argumentsOf(source))));
  }
  if (!isSubmitter(executor) || (typeof job !== 'string' && typeof job !== 'function')) {
    const got = [executor, job].map((argument) => inspect(argument, { depth: -1 })).join(' and ');
    throw new TypeError(`Expected an executor and then a task name or a function, or a function alone, but got ${got}`);
  }
  return (recipe, source, stage) => {
    if (stage.abandoned) {
      stage.cancelled = true;
      throw new CancellationError('The task was not started, because every stage that needed it was cancelled');
    }
    if (typeof job !== 'string') {
      const closure = (context: TaskContext) => release((job as Callback)(...recipe.argumentsOf(source), context));
      return executor.submit(closure, options);
    }
    const input = recipe.inputOf(source);
    return executor.submit(job, input, optionsFor(input, options as BatchOptions<unknown> | undefined));
  };
}

/**
 * A closure that returns a future gives up its place in the pool instead of waiting there, as in Java. Otherwise it
 * would deadlock a small pool whenever that future needs the same pool.
 */
function release(result: unknown): unknown {
  const stage = stageOf(result);
  if (stage !== undefined) observe(stage);
  return stage ?? result;
}

/** A stage's input does not exist when the stage is added, so `transfer` is a function of it. */
function optionsFor(input: unknown, options: BatchOptions<unknown> | undefined): TaskOptions | undefined {
  if (typeof options?.transfer !== 'function') return options as TaskOptions | undefined;
  return { ...options, transfer: options.transfer(input) };
}

function isSubmitter(value: unknown): value is Submitter {
  return typeof (value as Submitter | undefined)?.submit === 'function';
}
