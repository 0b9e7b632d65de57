import { checkOptions, type OptionRule, type RecycleLimits } from '@threadwright/core';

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

const OBJECT: OptionRule = ['an object', (value) => typeof value === 'object' && value !== null];
const MEGABYTES: OptionRule = ['a number above 0', (value) => Number.isFinite(value) && (value as number) > 0];
const CHECKED_BY_POOL: OptionRule = ['anything', () => true];

export function checkProcessOptions(options: ChildProcessesOptions): void {
  checkOptions(options, {
    resourceLimits: OBJECT,
    env: OBJECT,
    execArgv: [
      'an array of strings',
      (flags) => Array.isArray(flags) && flags.every((flag) => typeof flag === 'string'),
    ],
    daemon: CHECKED_BY_POOL,
    recycle: CHECKED_BY_POOL,
  });
  checkOptions(options.resourceLimits ?? {}, {
    maxOldGenerationSizeMb: MEGABYTES,
    maxYoungGenerationSizeMb: MEGABYTES,
  });
}
