import { checkOptions, type Executor } from '@threadwright/core';
import { DURATION, poolOrAll, SIGNAL } from '../arguments.js';
import { type WatchOptions, watch } from '../watch.js';
import { crashLoop, failingTasks, ignoredInterrupts, threadChurn, unobservedFailures } from './failure-checks.js';
import type { Finding } from './finding.js';
import { growingBacklog, manyRefusals, saturatedHandoff, tinyTasks, uselessMaximum } from './load-checks.js';
import { Observation } from './observation.js';
import { stalled } from './stalled.js';
import { stuckShutdown } from './stuck-shutdown.js';
import { UnclosedPools } from './unclosed-pools.js';

export interface DiagnoseOptions extends WatchOptions {
  /** How long every thread must have been in one task, while others wait, to count as stalled. Default 60,000. */
  stalledAfterMs?: number | undefined;
}

const SAMPLES = 20;
const CHECKS = [
  stuckShutdown,
  crashLoop,
  manyRefusals,
  failingTasks,
  growingBacklog,
  saturatedHandoff,
  uselessMaximum,
  unobservedFailures,
  ignoredInterrupts,
  threadChurn,
  tinyTasks,
];

/** A program that diagnoses every pool in a loop must not keep the forgotten ones alive by that. */
function observeWeakly(pools: readonly Executor[]): (only: Executor | undefined) => Observation[] {
  const observations = new WeakMap(pools.map((pool) => [pool, new Observation(pool)]));
  const references = pools.map((pool) => new WeakRef(pool));
  return (only) =>
    (only ? [only] : references.flatMap((reference) => reference.deref() ?? [])).map((pool) => observations.get(pool)!);
}

async function judge(seen: Observation, { stalledAfterMs = 60_000 }: DiagnoseOptions): Promise<Finding[]> {
  const verdicts = await Promise.all([stalled(seen, stalledAfterMs), ...CHECKS.map((check) => check(seen))]);
  return verdicts.flatMap((verdict) => (verdict === undefined ? [] : { poolName: seen.pool.name, ...verdict }));
}

/** Watches `pool`, or every live pool, for a moment. Resolves to what is wrong, the critical findings first. */
export async function diagnose(pool?: Executor, options: DiagnoseOptions = {}): Promise<Finding[]> {
  checkOptions(options, { durationMs: DURATION, signal: SIGNAL, stalledAfterMs: DURATION });
  const watched = observeWeakly(poolOrAll(pool));
  const unclosed = new UnclosedPools();
  await watch(options, SAMPLES, () => {
    for (const seen of watched(pool)) seen.sample();
  });
  const observations = watched(pool);
  for (const watcher of [...observations, unclosed]) watcher.end();
  const judged = await Promise.all(observations.map((seen) => judge(seen, options)));
  const findings = [...judged.flat(), ...unclosed.findings()];
  return findings.sort((a, b) => Number(b.severity === 'critical') - Number(a.severity === 'critical'));
}
