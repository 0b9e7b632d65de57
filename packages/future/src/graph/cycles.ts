import { dependentsOf, type Stage } from './stage.js';

// A future can come to depend on itself in two ways: by holding itself as its value, which `await` would unwrap without
// end, and by waiting for itself, which would leave it incomplete for good. Either may pass through other futures.

/**
 * The last of the futures that hold one another as values, starting from `stage`. The walk shortens the path behind it,
 * so that a long nest is not walked again for each new layer.
 */
export function innermost(stage: Stage): Stage {
  let last = stage;
  while (last.held !== undefined) {
    last.held = last.held.held ?? last.held;
    last = last.held;
  }
  return last;
}

/** Whether `stage`, which waits for nothing at present, could never complete if it waited for `inner`. */
export function wouldDeadlock(stage: Stage, inner: Stage): boolean {
  if (inner === stage) return true;
  return inner.sources !== undefined && leadsTo(stage, inner) && !canCompleteWithout(inner, stage);
}

/** Whether anything outside the cycle that runs from `stage` to `inner` waits for a stage in it. */
export function hasExit(stage: Stage, inner: Stage): boolean {
  const members = new Set([inner, ...walk(inner, sourcesOf)]);
  for (const dependent of walk(stage, dependentsOf)) if (!members.has(dependent)) return true;
  return false;
}

function sourcesOf(stage: Stage): readonly Stage[] {
  return stage.sources ?? [];
}

/** Gives a stage once for each edge that leads to it, so that every step of the walk costs the same. */
function* walk(start: Stage, neighboursOf: (stage: Stage) => Iterable<Stage>): Generator<Stage, undefined> {
  const seen = new Set([start]);
  for (const stage of seen) {
    for (const neighbour of neighboursOf(stage)) {
      seen.add(neighbour);
      yield neighbour;
    }
  }
}

/**
 * Searches from both ends in turn, and stops when either runs out. A recursive `thenCompose` builds a long chain on one
 * side, and a search of that side alone would make the recursion quadratic.
 */
function leadsTo(source: Stage, dependent: Stage): boolean {
  const upward = walk(dependent, sourcesOf);
  for (const below of walk(source, dependentsOf)) {
    const above = upward.next().value;
    if (above === undefined) return false;
    if (above === source || below === dependent) return true;
  }
  return false;
}

/** A cycle is harmless if it passes through an `anyOf` or an `Either` stage whose other input can still complete. */
function canCompleteWithout(target: Stage, blocked: Stage): boolean {
  const missing = new Map([target, ...walk(target, sourcesOf)].map((stage) => [stage, stage.missing]));
  const completable = new Set<Stage>();
  for (const [stage, count] of missing) {
    if (stage !== blocked && (stage.sources === undefined || count <= 0)) completable.add(stage);
  }
  for (const stage of completable) {
    for (const dependent of dependentsOf(stage)) {
      const count = missing.get(dependent);
      if (count === 1) completable.add(dependent);
      else if (count !== undefined) missing.set(dependent, count - 1);
    }
  }
  return completable.has(target);
}
