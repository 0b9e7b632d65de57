import type { AsyncResource } from 'node:async_hooks';
import type { Future } from '@threadwright/core';
import type { Failure } from './failure.js';

/** Where a future keeps its stage. Registered, so that the `import` and `require` copies build one graph together. */
export const STAGE: unique symbol = Symbol.for('threadwright.future.stage.v1');
/** How many stages need a pool's future. It is kept on that future, which several stages may have been made from. */
export const HOLDERS: unique symbol = Symbol.for('threadwright.future.holders.v1');

export interface Task extends Future<unknown> {
  [HOLDERS]?: number;
  cancel(mayInterruptIfRunning?: boolean): boolean;
}

export interface Outcome {
  readonly failure: Failure | undefined;
  readonly value: unknown;
}

/** One node of the graph behind the futures. It is plain data, so either copy of this package can work on it. */
export class Stage implements Outcome {
  done = false;
  value: unknown;
  failure: Failure | undefined;
  /** Where its value is a future: that one's stage, or one further in if that holds a future too. */
  held: Stage | undefined;
  /** It was cancelled itself. A stage that only got a cancellation from its source was not, as in Java. */
  cancelled = false;
  /** Something has taken on its outcome, so a failure is not this stage's to report. */
  observed = false;

  /** It has been given something to wait for, at some time, and so does not depend on being completed by hand. */
  hasInput = false;
  /** What it waits for: other stages, or a pool's task. */
  sources: readonly Stage[] | undefined;
  task: Task | undefined;
  /** How many more sources must complete before `step` runs, and the last one that did. */
  missing = 0;
  trigger: Stage | undefined;
  step: ((trigger: Stage) => void) | undefined;
  /** The async context of whoever added the stage, so that its callback never sees the completer's. */
  context: AsyncResource | undefined;
  /** Set where the stage's outcome is not simply that of its callback. */
  revise: ((outcome: Outcome) => Outcome) | undefined;
  timers: NodeJS.Timeout[] | undefined;

  /** What waits for it. Most stages have one dependent, which needs no Set. */
  firstDependent: Stage | undefined;
  laterDependents: Set<Stage> | undefined;
  /** How many dependents are not abandoned. */
  demand = 0;
  /** It has lost its last demand to a cancellation, and so makes none on its own sources and task. */
  abandoned = false;

  get [STAGE](): Stage {
    return this;
  }
}

export function stageOf(value: unknown): Stage | undefined {
  return typeof value === 'object' ? (value as { [STAGE]?: Stage } | null)?.[STAGE] : undefined;
}

export function observe(stage: Stage): void {
  stage.failure?.removeClosedCycle();
  if (stage.observed) return;
  stage.observed = true;
  stage.failure?.removeUnobservedEnd();
}

export function* dependentsOf({ firstDependent, laterDependents }: Stage): Generator<Stage> {
  if (firstDependent !== undefined) yield firstDependent;
  if (laterDependents !== undefined) yield* laterDependents;
}

/** False if it is a dependent already. */
export function addDependent(source: Stage, dependent: Stage): boolean {
  if (source.firstDependent === undefined && source.laterDependents === undefined) source.firstDependent = dependent;
  else if (source.firstDependent === dependent || source.laterDependents?.has(dependent)) return false;
  else source.laterDependents = (source.laterDependents ?? new Set()).add(dependent);
  return true;
}

export function removeDependent(source: Stage, dependent: Stage): void {
  if (source.firstDependent === dependent) source.firstDependent = undefined;
  else source.laterDependents?.delete(dependent);
}
