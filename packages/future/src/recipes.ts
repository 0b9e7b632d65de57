import type { Failure } from './graph/failure.js';
import type { Outcome, Stage } from './graph/stage.js';

/** What tells one family of stages from another. Its plain and `...Async` forms share it. */
export interface Recipe {
  /** Any other outcome of the source passes through with no call. */
  readonly runsOn: 'success' | 'failure' | 'either';
  /** What a callback is called with. */
  argumentsOf(source: Outcome): unknown[];
  /** The same, as the one input of a named task. */
  inputOf(source: Outcome): unknown;
  /** It is a `finally`, so its task runs to the end even if nothing needs the stage any longer. */
  readonly cleansUp?: boolean;
  /** The stage's outcome, where that is not the callback's own. */
  revise?(own: Outcome, source: Outcome): Outcome;
}

const dropValue = ({ failure }: Outcome): Outcome => ({ failure, value: undefined });

export const APPLY: Recipe = { runsOn: 'success', argumentsOf: ({ value }) => [value], inputOf: ({ value }) => value };
export const ACCEPT: Recipe = { ...APPLY, revise: dropValue };
export const RUN: Recipe = { ...ACCEPT, argumentsOf: () => [], inputOf: () => undefined };

/** The first stage of a chain, whose source stands for the input that a named task was given. */
export const SUPPLY: Recipe = { ...APPLY, argumentsOf: () => [] };
export const SUPPLY_NOTHING: Recipe = { ...SUPPLY, revise: dropValue };

export const COMBINE: Recipe = { ...APPLY, argumentsOf: ({ value }) => value as unknown[] };
export const ACCEPT_BOTH: Recipe = { ...COMBINE, revise: dropValue };

export const RECOVER: Recipe = {
  runsOn: 'failure',
  argumentsOf: ({ failure }) => [failure!.error],
  inputOf: ({ failure }) => failure!.error,
};

export const HANDLE: Recipe = {
  runsOn: 'either',
  argumentsOf: ({ failure, value }) => [value, failure?.error],
  inputOf: ({ failure, value }): PromiseSettledResult<unknown> =>
    failure === undefined ? { status: 'fulfilled', value } : { status: 'rejected', reason: failure.error },
};

export const WHEN_COMPLETE: Recipe = {
  ...HANDLE,
  cleansUp: true,
  revise(own, source) {
    if (own.failure === undefined) return source;
    return { failure: source.failure?.suppress([own.failure]) ?? own.failure, value: undefined };
  },
};

/** The values of complete stages, or else the failure of the first in the list that failed, whichever failed sooner. */
export function join(sources: readonly Stage[]): Outcome {
  const failures: Failure[] = [];
  for (const { failure } of sources) if (failure !== undefined) failures.push(failure);
  const failure = failures[0]?.suppress(failures);
  return { failure, value: failure === undefined ? sources.map(({ value }) => value) : undefined };
}
