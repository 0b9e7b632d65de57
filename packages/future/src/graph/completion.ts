import { innermost } from './cycles.js';
import { abandonInputs } from './demand.js';
import { Failure } from './failure.js';
import { type Outcome, removeDependent, type Stage, stageOf } from './stage.js';

/** How deep callbacks may nest by completing or chaining futures themselves, before further ones wait their turn. */
const MAX_NESTING = 100;

/** Stages with a step to run or dependents to tell, next one last. A loop over this stands in for recursion. */
const agenda: Stage[] = [];
let nesting = 0;

/** Runs the stage's step if it is due, and then everything that this completes, before it returns. */
export function advance(stage: Stage): void {
  if (nesting === MAX_NESTING) {
    agenda.push(stage);
    return;
  }
  const start = agenda.length;
  nesting++;
  try {
    for (let next = stage; ; next = agenda.pop()!) {
      while (next.step !== undefined && next.missing <= 0) runStep(next, next.step);
      if (next.done) tellDependents(next);
      if (agenda.length === start) return;
    }
  } finally {
    nesting--;
  }
}

/** Records the outcome, unless there is one. Outside a step, call `advance` afterwards. */
export function settle(stage: Stage, failure: Failure | undefined, value: unknown): void {
  if (stage.done) return;
  const outcome = stage.revise?.({ failure, value });
  const result = outcome === undefined ? value : outcome.value;
  const inner = stageOf(result);
  const held = inner && innermost(inner);
  stage.done = true;
  if (held === stage) {
    stage.failure = new Failure(new TypeError('A future was completed with itself, or with a future that holds it'));
  } else {
    stage.failure = outcome === undefined ? failure : outcome.failure;
    stage.value = result;
    stage.held = held;
  }
  stage.task = stage.revise = undefined;
  stage.timers?.forEach(clearTimeout);
  if (!stage.observed) stage.failure?.addUnobservedEnd();
}

/** Completes a stage from outside, whatever it was waiting for, and stops the tasks that only it needed. */
export function preempt(stage: Stage, { failure, value }: Outcome, mayInterruptIfRunning = true): boolean {
  if (stage.done) return false;
  const unneeded = stage.abandoned ? [] : abandonInputs(stage);
  const unheard = failure === undefined || failure.isCancellation ? [] : failedInputs(stage);
  stage.abandoned = true;
  stopWaiting(stage);
  stage.revise = undefined;
  stage.cancelled = failure?.isCancellation ?? false;
  settle(stage, failure?.suppress(unheard), value);
  for (const task of unneeded) task.cancel(mayInterruptIfRunning);
  advance(stage);
  return true;
}

/** The failures that were on their way to the stage, held up by an `allOf` or a `Both` that now has no use. */
function failedInputs(stage: Stage): Failure[] {
  const failures: Failure[] = [];
  const reached = new Set([stage]);
  for (const { sources = [] } of reached) {
    for (const source of sources) {
      if (source.failure !== undefined) failures.push(source.failure);
      else if (source.abandoned) reached.add(source);
    }
  }
  return failures;
}

function runStep(stage: Stage, step: (trigger: Stage) => void): void {
  const { trigger, context } = stage;
  stopWaiting(stage);
  try {
    if (context === undefined) step(trigger!);
    else context.runInAsyncScope(step, undefined, trigger!);
  } catch (error) {
    settle(stage, new Failure(error), undefined);
  }
}

/** Lets go of the sources but stops none: the loser of a race runs on, as in Java. */
function stopWaiting(stage: Stage): void {
  if (stage.sources !== undefined) {
    for (const source of stage.sources) {
      removeDependent(source, stage);
      if (!stage.abandoned) source.demand--;
    }
  }
  stage.sources = stage.step = stage.trigger = stage.context = undefined;
}

function tellDependents(source: Stage): void {
  const { firstDependent, laterDependents } = source;
  source.firstDependent = source.laterDependents = undefined;
  if (laterDependents !== undefined) for (const dependent of [...laterDependents].reverse()) tell(dependent, source);
  if (firstDependent !== undefined) tell(firstDependent, source);
}

function tell(dependent: Stage, source: Stage): void {
  if (--dependent.missing !== 0) return;
  dependent.trigger = source;
  agenda.push(dependent);
}
