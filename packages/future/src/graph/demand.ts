import { HOLDERS, type Stage, type Task } from './stage.js';

// Demand flows up the graph, so that a task stops when the last stage that needs it is cancelled. Only tasks are ever
// cancelled this way: the stages in between learn of it as of any other failure, and a future that somebody completes
// by hand is left alone. Both walks are loops because a chain can be a million stages long.

/** Makes the stage's demand on what it waits for, and so revives whatever was abandoned above it. */
export function demandInputs(stage: Stage): void {
  let revived: Stage[] | undefined;
  for (let next: Stage | undefined = stage; next !== undefined; next = revived?.pop()) {
    if (next.task !== undefined) next.task[HOLDERS] = (next.task[HOLDERS] ?? 0) + 1;
    if (next.sources === undefined) continue;
    for (const source of next.sources) {
      source.demand++;
      if (!source.abandoned) continue;
      source.abandoned = false;
      revived ??= [];
      revived.push(source);
    }
  }
}

/** Takes the stage's demand back, and returns the tasks that nothing needs any longer, for the caller to cancel. */
export function abandonInputs(stage: Stage): Task[] {
  const unneeded: Task[] = [];
  const abandoned = [stage];
  for (const { task, sources = [] } of abandoned) {
    if (task !== undefined && --task[HOLDERS]! === 0) unneeded.push(task);
    for (const source of sources) {
      if (--source.demand > 0 || source.done) continue;
      source.abandoned = true;
      abandoned.push(source);
    }
  }
  return unneeded;
}

/** Keeps a stage from being abandoned. Its own inputs, if it has any, must be in demand. It can still be cancelled itself. */
export function pin(stage: Stage): void {
  stage.demand++;
  stage.abandoned = false;
}
