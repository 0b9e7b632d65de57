import type { ThreadBehavior } from '../../api/thread-factory.js';
import { checkOption, checkOptions, optionRules } from '../../options.js';

const { boolean, count } = optionRules;

/** Checks the options that the pool itself acts on, whether a factory or a thread has them. */
export function checkBehavior({ daemon = false, recycle = {}, onOutput }: ThreadBehavior): void {
  checkOption('daemon', daemon, boolean);
  checkOptions(recycle, { afterTasks: optionRules.anything, aboveHeapBytes: optionRules.anything });
  for (const [limit, value] of Object.entries(recycle)) checkOption(`recycle.${limit}`, value ?? Infinity, count(1));
  if (onOutput !== undefined) checkOption('onOutput', onOutput, optionRules.function);
}
