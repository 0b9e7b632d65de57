import { checkOptions, type Executor, optionRules } from '@threadwright/core';
import { checkPool, DURATION } from '../arguments.js';
import type { WatchOptions } from '../watch.js';
import { examine } from './examine.js';
import { criticalFirst, type Finding } from './finding.js';

export interface DiagnoseOptions extends WatchOptions {
  /** How long every thread must have been in one task, while others wait, to count as stalled. Default 60,000. */
  stalledAfterMs?: number | undefined;
}

/** Watches `pool`, or every live pool, for a moment. Resolves to what is wrong, the critical findings first. */
export async function diagnose(pool?: Executor, options: DiagnoseOptions = {}): Promise<Finding[]> {
  checkOptions(options, { durationMs: DURATION, signal: optionRules.signal, stalledAfterMs: DURATION });
  const { byPool, general } = await examine(pool === undefined ? undefined : [checkPool(pool)], options);
  return criticalFirst([...[...byPool.values()].flat(), ...general]);
}
