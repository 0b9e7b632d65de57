import { NativeFunction } from '../platform/built-ins.js';

/** How often a shape is used before code is generated for it, which costs as much as some hundred uses save. */
export const USES_BEFORE_COMPILING = 64;

/**
 * The most keys that get generated calls of their own. V8 makes an object with more a hash table anyway, and Node 20
 * holds up garbage collection while it optimises a function: for a thousand keys, by most of a second.
 */
export const MAX_COMPILED_KEYS = 127;

/**
 * Makes a function of `parameters`, or returns undefined where generating code is disallowed.
 * A key may appear in `body` only through `quote`: a JSON string is a string literal, so no key can become code.
 */
export function compile<Compiled>(parameters: string, body: string): Compiled | undefined {
  try {
    return new NativeFunction(parameters, `'use strict';${body}`) as Compiled;
  } catch (error) {
    if ((error as Error).name === 'EvalError') return undefined;
    throw error;
  }
}
