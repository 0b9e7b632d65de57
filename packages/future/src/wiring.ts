import { AsyncResource } from 'node:async_hooks';
import { advance, preempt, settle } from './graph/completion.js';
import { pin } from './graph/demand.js';
import { type Outcome, Stage } from './graph/stage.js';
import { type Quorum, resolve, waitFor } from './graph/waiting.js';
import { join, type Recipe } from './recipes.js';
import type { Work } from './work.js';

const NOTHING: Outcome = { failure: undefined, value: undefined };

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

/**
 * Gives a stage the outcome of `supplier`, unless it has one sooner, which stops the supplier's task. Like any future
 * that is completed by hand, the stage is not cancelled from below.
 */
export function completeFrom(stage: Stage, supplier: Stage): void {
  // A closure starts inside its submission, and may have completed the stage already.
  if (stage.done) {
    preempt(supplier, NOTHING);
    return;
  }
  if (!stage.hasInput) {
    pin(stage);
    resolve(stage, supplier);
    advance(stage);
    return;
  }
  // A stage waits for one set of inputs at a time, so another stage decides the race.
  const race = new Stage();
  const { observed } = stage;
  const isDue = waitFor(race, [supplier, stage], 'any', (first) => {
    if (first === supplier) preempt(stage, supplier);
    else preempt(supplier, NOTHING);
  });
  // The race does not handle the stage's failure, which must still be reported if nothing else does.
  stage.observed = observed;
  if (isDue) advance(race);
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
