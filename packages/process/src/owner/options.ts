import { inspect } from 'node:util';
import type { RecycleLimits } from '@threadwright/core';

export interface ChildProcessesOptions {
  /** Limits on each child's JavaScript heap, as for a `Worker`. */
  resourceLimits?:
    | { maxOldGenerationSizeMb?: number | undefined; maxYoungGenerationSizeMb?: number | undefined }
    | undefined;
  /** The whole environment. By default, a copy of `process.env` at each start. */
  env?: NodeJS.Dict<string> | undefined;
  /** Flags for Node. By default the owner's, except those such as `--eval`, `--inspect`, `--test` and `--watch`. */
  execArgv?: string[] | undefined;
  /** True lets the owner exit while tasks are queued or running. Its children end with it. */
  daemon?: boolean | undefined;
  recycle?: RecycleLimits | undefined;
}

function check(isValid: boolean, name: string, value: unknown, allowed: string): void {
  if (isValid) return;
  const message = `${name} must be ${allowed}, but is ${inspect(value, { depth: 0, maxStringLength: 80 })}`;
  throw Object.assign(new TypeError(message), { code: 'ERR_THREADWRIGHT_INVALID_OPTION' });
}

function checkObject(name: string, object: object, known?: readonly string[]): void {
  check(typeof object === 'object' && object !== null, name, object, 'an object');
  if (known === undefined) return;
  for (const key of Object.keys(object))
    check(known.includes(key), `Each key of ${name}`, key, `one of ${known.join(', ')}`);
}

/** The pool checks `daemon` and `recycle`. */
export function checkOptions(options: ChildProcessesOptions): void {
  checkObject('options', options, ['resourceLimits', 'env', 'execArgv', 'daemon', 'recycle']);
  const { resourceLimits = {}, env = {}, execArgv = [] } = options;
  checkObject('resourceLimits', resourceLimits, ['maxOldGenerationSizeMb', 'maxYoungGenerationSizeMb']);
  for (const [limit, size = 1] of Object.entries(resourceLimits))
    check(Number.isFinite(size) && size > 0, `resourceLimits.${limit}`, size, 'a number above 0');
  checkObject('env', env);
  const areStrings = Array.isArray(execArgv) && execArgv.every((flag) => typeof flag === 'string');
  check(areStrings, 'execArgv', execArgv, 'an array of strings');
}
