// A task module that imports nothing, so that a cold start times the pool alone.

export function echo(value: unknown): unknown {
  return value;
}
