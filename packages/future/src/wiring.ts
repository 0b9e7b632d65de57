import { AsyncResource } from 'node:async_hooks';
import { advance, settle } from './graph/completion.js';
import { pin } from './graph/demand.js';
import type { Outcome, Stage } from './graph/stage.js';
import { type Quorum, resolve, waitFor } from './graph/waiting.js';
import { join, type Recipe } from './recipes.js';
import type { Work } from './work.js';

/** Has a new stage do `work` with the outcome of one source, of the first of two to complete, or of both. */
export function wire(stage: Stage, sources: readonly Stage[], quorum: Quorum, recipe: Recipe, work: Work): void {
  const isDue = waitFor(stage, sources, quorum, (trigger) => {
    perform(stage, quorum === 'all' ? join(sources) : trigger, recipe, work);
  });
  if (isDue) advance(stage);
  else stage.context = new AsyncResource('CompletableFuture');
}

/** Has a new stage take on the outcome of the first source to complete, or of all. */
export function gather(stage: Stage, sources: readonly Stage[], quorum: Quorum): void {
  const isDue = waitFor(stage, sources, quorum, (trigger) => {
    const { failure, value } = quorum === 'all' ? join(sources) : trigger;
    settle(stage, failure, value);
  });
  if (isDue) advance(stage);
}

/** Starts the work if the recipe runs on this outcome, and otherwise passes the outcome on. */
export function perform(stage: Stage, source: Outcome, recipe: Recipe, work: Work): void {
  if (recipe.runsOn === (source.failure === undefined ? 'failure' : 'success')) {
    settle(stage, source.failure, source.value);
    return;
  }
  const { cleansUp, revise } = recipe;
  if (cleansUp) pin(stage);
  if (revise !== undefined) stage.revise = (own) => revise(own, source);
  resolve(stage, work(recipe, source, stage));
}
