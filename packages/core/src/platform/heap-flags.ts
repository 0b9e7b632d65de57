import type { Worker } from 'node:worker_threads';
import type { HeapLimits } from './factory-options.js';

/** V8's flags hold for every thread of a process, and win over a `Worker`'s own limits. */
const OVERRIDING_FLAGS = {
  maxOldGenerationSizeMb: /--max-(old-space-size(-percentage)?|heap-size)[= ]\d+/,
  maxYoungGenerationSizeMb: /--max-(semi-space|heap)-size[= ]\d+/,
} as const;

const warned = new Set<string>();

/** Of two that conflict, the later wins. */
const nodeFlags = (): string => [process.env.NODE_OPTIONS, ...process.execArgv].join(' ').replaceAll('_', '-');

/** The size of its old generation at which a running worker is out of memory. */
export function heapLimitMb(worker: Worker): number {
  const flag = [...nodeFlags().matchAll(/--max-old-space-size=([1-9]\d*)/g)].at(-1);
  if (flag !== undefined) return Number(flag[1]);
  // Any other flag has had the same effect on this thread.
  const ownMb = process.getBuiltinModule('node:v8').getHeapStatistics().heap_size_limit / 2 ** 20;
  return Math.min(worker.resourceLimits?.maxOldGenerationSizeMb ?? Infinity, ownMb);
}

/** Node ignores such a limit without a word. This warns once in a process for each. */
export function warnOfOverriddenLimits(limits: HeapLimits): void {
  for (const limit of Object.keys(OVERRIDING_FLAGS) as (keyof HeapLimits)[]) {
    const flag = OVERRIDING_FLAGS[limit].exec(nodeFlags())?.[0];
    if (limits[limit] === undefined || flag === undefined || warned.has(limit)) continue;
    warned.add(limit);
    process.emitWarning(`resourceLimits.${limit} has no effect, since Node applies ${flag} to every worker thread`, {
      type: 'ThreadwrightWarning',
      code: 'THREADWRIGHT_HEAP_LIMIT_OVERRIDDEN',
      detail: 'Remove the flag from the command line or NODE_OPTIONS, or use childProcesses(), whose limits hold.',
    });
  }
}
