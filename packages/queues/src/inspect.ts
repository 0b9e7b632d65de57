/** Importing `node:util` would add half a millisecond to the start of every program. */
export function inspect(value: unknown): string {
  return process.getBuiltinModule('node:util').inspect(value);
}
