import { type Executor, livePools } from '@threadwright/core';
import { type WatchSettings, watch } from '../watch.js';
import { crashLoop, failingTasks, ignoredInterrupts, threadChurn, unobservedFailures } from './failure-checks.js';
import type { Finding } from './finding.js';
import { heldKey } from './held-key.js';
import { growingBacklog, manyRefusals, saturatedHandoff, tinyTasks, uselessMaximum } from './load-checks.js';
import { Observation } from './observation.js';
import { stalled } from './stalled.js';
import { stuckShutdown } from './stuck-shutdown.js';
import { UnclosedPools } from './unclosed-pools.js';

export interface ExamineSettings extends WatchSettings {
  stalledAfterMs?: number | undefined;
  /** What the examination just before this one found in a pool. */
  previous?(pool: Executor): readonly Finding[];
}

export interface Examination {
  readonly byPool: ReadonlyMap<Executor, Finding[]>;
  /** The findings that are about all pools together. */
  readonly general: Finding[];
}

const SAMPLES = 20;
const CHECKS = [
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
function observeWeakly(pools: readonly Executor[]): (chosen: readonly Executor[] | undefined) => Observation[] {
  const observations = new WeakMap(pools.map((pool) => [pool, new Observation(pool)]));
  const references = pools.map((pool) => new WeakRef(pool));
  return (chosen) =>
    (chosen ?? references.flatMap((reference) => reference.deref() ?? [])).map((pool) => observations.get(pool)!);
}

async function judge(seen: Observation, { stalledAfterMs = 60_000, previous }: ExamineSettings): Promise<Finding[]> {
  const earlier = previous?.(seen.pool) ?? [];
  const verdicts = await Promise.all([
    stalled(seen, stalledAfterMs, earlier),
    heldKey(seen, stalledAfterMs),
    stuckShutdown(seen, earlier),
    ...CHECKS.map((check) => check(seen)),
  ]);
  return verdicts.flatMap((verdict) => (verdict === undefined ? [] : { poolName: seen.pool.name, ...verdict }));
}

/** Observes the chosen pools, or else every live one, and then runs every check on what it saw. */
export async function examine(
  chosen: readonly Executor[] | undefined,
  settings: ExamineSettings,
): Promise<Examination> {
  const watched = observeWeakly(chosen ?? livePools());
  const unclosed = new UnclosedPools();
  await watch(settings, SAMPLES, () => {
    for (const seen of watched(chosen)) seen.sample();
  });
  const observations = watched(chosen);
  for (const watcher of [...observations, unclosed]) watcher.end();
  const judged = await Promise.all(observations.map(async (seen) => [seen.pool, await judge(seen, settings)] as const));
  return { byPool: new Map(judged), general: unclosed.findings() };
}
