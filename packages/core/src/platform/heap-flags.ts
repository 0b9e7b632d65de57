import type { HeapLimits } from './factory-options.js';

/** V8's flags hold for every thread of a process, and win over a `Worker`'s own limits. */
const OVERRIDING_FLAGS = {
  maxOldGenerationSizeMb: /--max-(old-space-size(-percentage)?|heap-size)[= ]\d+/,
  maxYoungGenerationSizeMb: /--max-(semi-space|heap)-size[= ]\d+/,
} as const;

const warned = new Set<string>();

/** Node ignores such a limit without a word. This warns once in a process for each. */
export function warnOfOverriddenLimits(limits: HeapLimits): void {
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(' ').replaceAll('_', '-');
  for (const limit of Object.keys(OVERRIDING_FLAGS) as (keyof HeapLimits)[]) {
    const flag = OVERRIDING_FLAGS[limit].exec(flags)?.[0];
    if (limits[limit] === undefined || flag === undefined || warned.has(limit)) continue;
    warned.add(limit);
    process.emitWarning(`resourceLimits.${limit} has no effect, since Node applies ${flag} to every worker thread`, {
      type: 'ThreadwrightWarning',
      code: 'THREADWRIGHT_HEAP_LIMIT_OVERRIDDEN',
      detail: 'Remove the flag from the command line or NODE_OPTIONS, or use childProcesses(), whose limits hold.',
    });
  }
}
