import { inspect } from 'node:util';
import { advance, settle } from './completion.js';
import { hasExit, wouldDeadlock } from './cycles.js';
import { abandonInputs, demandInputs } from './demand.js';
import { Failure } from './failure.js';
import { addDependent, observe, Stage, stageOf, type Task } from './stage.js';

export type Quorum = 'all' | 'any';

/**
 * Makes `step` due once all or any of the sources are complete. Returns true if they are already. Outside a step, the
 * caller must then call `advance`.
 */
export function waitFor(
  stage: Stage,
  sources: readonly Stage[],
  quorum: Quorum,
  step: (trigger: Stage) => void,
): boolean {
  let trigger: Stage | undefined;
  let incomplete = 0;
  for (const source of sources) {
    observe(source);
    if (source.done) trigger ??= source;
    else incomplete++;
  }
  if (stage.done) return false;
  stage.hasInput = true;
  stage.step = step;
  if (quorum === 'all' ? incomplete === 0 : trigger !== undefined) {
    stage.trigger = trigger;
    stage.missing = 0;
    return true;
  }
  stage.sources = sources;
  stage.missing = quorum === 'all' ? 0 : 1;
  // A source that is listed twice still completes only once.
  for (const source of sources) if (!source.done && addDependent(source, stage) && quorum === 'all') stage.missing++;
  claimInputs(stage);
  return false;
}

/** Gives the stage what its callback returned: a value at once, and a future's or a promise's outcome when it comes. */
export function resolve(stage: Stage, result: unknown): void {
  const inner = stageOf(result);
  if (inner === undefined) {
    if (isThenable(result)) follow(stage, Promise.resolve(result));
    else settle(stage, undefined, result);
  } else if (wouldDeadlock(stage, inner)) {
    const failure = new Failure(new TypeError('A stage returned its own future, or one that waits for it'));
    observe(inner);
    if (!hasExit(stage, inner)) failure.addClosedCycle();
    settle(stage, failure, undefined);
  } else waitFor(stage, [inner], 'all', ({ failure, value }) => settle(stage, failure, value));
}

export function follow(stage: Stage, promise: Promise<unknown>): void {
  const isTask = typeof (promise as Task).cancel === 'function';
  stage.hasInput = true;
  promise.then(
    (value) => {
      stage.task = undefined;
      // A closure hands back a future as its bare stage, which a promise does not wait for.
      if (stageOf(value) === undefined) settle(stage, undefined, value);
      else resolve(stage, value);
      advance(stage);
    },
    (error: unknown) => {
      if (stage.done) return;
      const failure = new Failure(error, isTask ? (promise as Task).quiet : undefined);
      settle(stage, failure, undefined);
      stage.cancelled = isTask && stage.failure === failure && failure.isCancellation;
      advance(stage);
    },
  );
  if (!isTask) return;
  stage.task = promise as Task;
  claimInputs(stage);
}

/** The stage behind a future, or a new one that follows a promise. */
export function toStage(future: PromiseLike<unknown>): Stage {
  let stage = stageOf(future);
  if (stage === undefined) {
    stage = new Stage();
    follow(stage, Promise.resolve(future));
  }
  return stage;
}

export function checkFuture(future: unknown): void {
  if (!isThenable(future)) throw new TypeError(`Expected a future or a promise, but got ${inspect(future)}`);
}

/** An abandoned stage can still come by new inputs, from its callback. Those are given up as soon as they are taken. */
function claimInputs(stage: Stage): void {
  demandInputs(stage);
  if (stage.abandoned) for (const task of abandonInputs(stage)) task.cancel();
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  const isObject = typeof value === 'object' || typeof value === 'function';
  return isObject && typeof (value as PromiseLike<unknown> | null)?.then === 'function';
}
