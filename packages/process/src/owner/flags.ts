import type { ChildProcessesOptions } from './options.js';

/**
 * Flags that choose what Node runs, or that claim something which only one process can have. Those for environment
 * files have done their work: the child inherits the result.
 */
const OWNER_ONLY =
  /^(-(e|p|pe|i|c)|--(eval|print|interactive|check|input-type|entry-url|debug-port|(experimental-)?test(-.+)?|(watch|inspect|env-file)(-.+)?))$/;

/** The ts-node command adds its own script and arguments to `execArgv`, after Node's flags. */
const TS_NODE_SCRIPT = /[\\/]ts-node[\\/]dist[\\/](bin[\w-]*|child[\\/]child-entrypoint)\.js$/;

/** Flags that size the heap, and win over those that `resourceLimits` becomes wherever they stand. */
const OVERRIDES_LIMITS = /--max[-_](old[-_]space[-_]size[-_]percentage|heap[-_]size)([= ]+[\d.]+)?/g;

/** V8's young generation is three semi-spaces. */
const SEMI_SPACES = 3;

/** `flags` without those whose name is unwanted. An argument that is not a flag is the value of the flag before it. */
function without(flags: readonly string[], isUnwanted: (name: string) => boolean): string[] {
  let keeps = true;
  return flags.filter((argument) => {
    if (argument.startsWith('-')) keeps = !isUnwanted(argument.split('=', 1)[0]!.replaceAll('_', '-'));
    return keeps;
  });
}

function inheritedFlags(): string[] {
  const script = process.execArgv.findIndex((argument) => TS_NODE_SCRIPT.test(argument));
  return without(process.execArgv.slice(0, script < 0 ? undefined : script), (name) => OWNER_ONLY.test(name));
}

/** A child's `NODE_OPTIONS`, given that of its environment. */
export function nodeOptionsFor({ resourceLimits }: ChildProcessesOptions, nodeOptions: string): string {
  return resourceLimits?.maxOldGenerationSizeMb === undefined ? nodeOptions : nodeOptions.replace(OVERRIDES_LIMITS, '');
}

/** A child's flags for Node. A later flag overrides an earlier one, and any of them overrides `NODE_OPTIONS`. */
export function flagsFor({ execArgv, resourceLimits = {} }: ChildProcessesOptions, nodeOptions = ''): string[] {
  const { maxOldGenerationSizeMb: old, maxYoungGenerationSizeMb: young } = resourceLimits;
  return [
    ...(nodeOptions.includes('--inspect') ? ['--no-inspect', '--no-inspect-brk', '--no-inspect-wait'] : []),
    ...without(execArgv ?? inheritedFlags(), (name) => old !== undefined && name.search(OVERRIDES_LIMITS) === 0),
    ...(old === undefined ? [] : [`--max-old-space-size=${Math.ceil(old)}`]),
    ...(young === undefined ? [] : [`--max-semi-space-size=${Math.ceil(young / SEMI_SPACES)}`]),
  ];
}
