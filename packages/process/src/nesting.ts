/** On `globalThis`, where every copy of this package finds it: how many pools' processes lie above this one. */
const DEPTH = Symbol.for('threadwright.processDepth');
const MOST_DEPTH = 2;

export function setDepth(depth: number): void {
  Object.defineProperty(globalThis, DEPTH, { value: depth });
}

/** Throws past the limit, since a task module that starts its own pool would start processes without end. */
export function depthOfChild(): number {
  const depth = ((Reflect.get(globalThis, DEPTH) as number | undefined) ?? 0) + 1;
  if (depth <= MOST_DEPTH) return depth;
  throw new Error(
    `Pools of child processes may be nested ${MOST_DEPTH} deep. If the task module starts the pool that runs it, ` +
      'move the tasks to a file of their own: isMainThread is true in a child process',
  );
}
