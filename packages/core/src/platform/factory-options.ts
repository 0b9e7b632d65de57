import type { RecycleLimits, ThreadFactory, ThreadRequest } from '../api/thread-factory.js';
import { checkOption, type OptionRule, optionRules } from '../options.js';
import { IS_NODE } from './runtime.js';

/** An environment, or a function that gives each thread its own as it starts. */
export type ThreadEnv<Env = NodeJS.Dict<string>> = Env | ((thread: { readonly slot: number }) => Env);

/** The options that worker threads and child processes have in common. */
export interface ThreadFactoryOptions {
  /** A thread's `process.argv`, from index 2 on. By default, the owner's. */
  argv?: readonly string[] | undefined;
  /** The whole environment. By default, a copy of `process.env` at each start. */
  env?: ThreadEnv | undefined;
  /** Flags for Node. By default the owner's, except those that concern the application alone. */
  execArgv?: string[] | undefined;
  /** Copied to each thread, where it is `workerData` from `node:worker_threads`. */
  workerData?: unknown;
  resourceLimits?: HeapLimits | undefined;
  /** Gets what threads print, in place of the owner's stdout and stderr. */
  onOutput?: ThreadFactory['onOutput'];
  /** True lets the owner exit while tasks are queued or running. */
  daemon?: boolean | undefined;
  recycle?: RecycleLimits | undefined;
}

export interface HeapLimits {
  maxOldGenerationSizeMb?: number | undefined;
  maxYoungGenerationSizeMb?: number | undefined;
}

const STRINGS: OptionRule = [
  'an array of strings',
  (list) => Array.isArray(list) && list.every((item) => typeof item === 'string'),
];
const ENV: OptionRule = ['an object or a function', (env) => Object(env) === env];
/** A promise has no keys, so it would pass for an empty environment. */
const RETURNED_ENV: OptionRule = [
  'an object, and no promise',
  (env) => optionRules.object[1](env) && typeof Object(env).then !== 'function',
];
const MEGABYTES: OptionRule = ['a number above 0', (value) => Number.isFinite(value) && (value as number) > 0];

/** For `checkOptions` in a factory: the rules of `ThreadFactoryOptions`, and of its `resourceLimits`. */
export const factoryRules = {
  options: {
    argv: STRINGS,
    env: ENV,
    execArgv: STRINGS,
    workerData: optionRules.anything,
    resourceLimits: optionRules.object,
    onOutput: optionRules.function,
    // The pool checks these two, for every factory.
    daemon: optionRules.anything,
    recycle: optionRules.anything,
  },
  resourceLimits: { maxOldGenerationSizeMb: MEGABYTES, maxYoungGenerationSizeMb: MEGABYTES },
} as const;

/** The `env` of one thread, and its `process.argv` from index 1 on. Throws what an `env` function throws. */
export function threadSettings<Env extends object | symbol>(
  { argv = process.argv.slice(2), env }: Pick<ThreadFactoryOptions, 'argv'> & { env?: ThreadEnv<Env> | undefined },
  { slot }: ThreadRequest,
): { argv: string[]; env: Env | undefined } {
  return {
    // Modules resolve `argv[1]` and compare it with their own file, to see whether they are the program. So it must
    // be a file, and no module's: the owner's script would run its main code again in a thread that imports it.
    // Bun and Deno put in an `argv[1]` of their own.
    argv: IS_NODE ? [process.execPath, ...argv] : [...argv],
    env: typeof env === 'function' ? checkOption('What env returns', env({ slot }), RETURNED_ENV) : env,
  };
}
