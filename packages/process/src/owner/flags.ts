import type { ChildProcessesOptions } from './options.js';

/**
 * Flags that choose what Node runs, or that claim something which only one process can have. Those for environment
 * files have done their work: the child inherits the result.
 */
const OWNER_ONLY =
  /^(-(e|p|pe|i|c)|--(eval|print|interactive|check|input-type|entry-url|debug-port|(experimental-)?test(-.+)?|(watch|inspect|env-file)(-.+)?))$/;

/** V8's young generation is three semi-spaces. */
const SEMI_SPACES = 3;

function inheritedFlags(): string[] {
  let keeps = true;
  // An argument that is not a flag is the value of the flag before it.
  return process.execArgv.filter((argument) => {
    if (argument.startsWith('-')) keeps = !OWNER_ONLY.test(argument.split('=', 1)[0]!.replaceAll('_', '-'));
    return keeps;
  });
}

/** A child's flags for Node. A later flag overrides an earlier one, and any of them overrides `NODE_OPTIONS`. */
export function flagsFor({ execArgv, env = process.env, resourceLimits = {} }: ChildProcessesOptions): string[] {
  const { maxOldGenerationSizeMb: old, maxYoungGenerationSizeMb: young } = resourceLimits;
  return [
    ...(env.NODE_OPTIONS?.includes('--inspect') ? ['--no-inspect', '--no-inspect-brk', '--no-inspect-wait'] : []),
    ...(execArgv ?? inheritedFlags()),
    ...(old === undefined ? [] : [`--max-old-space-size=${Math.ceil(old)}`]),
    ...(young === undefined ? [] : [`--max-semi-space-size=${Math.ceil(young / SEMI_SPACES)}`]),
  ];
}
