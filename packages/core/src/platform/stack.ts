/** 64 KiB of arguments. V8 alone wants 40 KiB free to compile a function that has not run before. */
const ARGUMENTS: readonly unknown[] = new Array(8192).fill(0);

function takeArguments(): void {}

/**
 * Throws a RangeError if the stack is nearly full, so that a change of several steps fails before its first step and
 * not halfway. It costs a few microseconds, which is too much for the path of every task.
 */
export function ensureStack(): void {
  Reflect.apply(takeArguments, undefined, ARGUMENTS);
}
