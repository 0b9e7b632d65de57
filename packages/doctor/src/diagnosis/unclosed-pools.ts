import { type Executor, livePools } from '@threadwright/core';
import { count } from '../text.js';
import type { Finding } from './finding.js';

const MANY = 5;
/** Pools with names of their own, such as one for each shard, are more likely meant. */
const MANY_NAMED = 20;

function finding(poolName: string, evidence: string): Finding {
  return {
    code: 'unclosed-pools',
    severity: 'warning',
    poolName,
    summary: 'Pools are created and never closed.',
    evidence,
    remedy: 'Create one pool at start-up and share it, or close each with `await using` or close().',
  };
}

function isIdle(pool: Executor): boolean {
  const { activeCount, queueSize } = pool.stats();
  return pool.state === 'running' && activeCount + queueSize === 0;
}

function isLeak(pools: readonly Executor[]): boolean {
  const names = new Set(pools.map(({ name }) => name.replace(/^pool-\d+$/, '')));
  return pools.length >= (names.size === pools.length ? MANY_NAMED : MANY);
}

/** Looks at every pool of this thread, whichever is being diagnosed: a leaked pool is one that nobody has at hand. */
export class UnclosedPools {
  private collected = 0;
  private lastWarning: (Error & { detail?: string }) | undefined = undefined;

  constructor() {
    process.on('warning', this.onWarning);
  }

  end(): void {
    process.off('warning', this.onWarning);
  }

  findings(): Finding[] {
    const byOrigin = new Map<string, Executor[]>();
    for (const pool of livePools().filter(isIdle)) {
      const siblings = byOrigin.get(pool.creationStack) ?? [];
      siblings.push(pool);
      byOrigin.set(pool.creationStack, siblings);
    }
    const findings = [...byOrigin.values()].filter(isLeak).map((pools) => {
      const { name, creationStack } = pools.at(-1)!;
      const threads = count(
        pools.reduce((total, pool) => total + pool.stats().poolSize, 0),
        'thread',
      );
      return finding(name, `${pools.length} idle pools, with ${threads} in all, were created\n${creationStack}`);
    });
    if (this.lastWarning === undefined) return findings;
    const { message, detail } = this.lastWarning;
    const evidence = `${count(this.collected, 'open pool')} became garbage. ${message}. ${detail}`;
    return [...findings, finding(/"(.*)"/s.exec(message)?.[1] ?? '', evidence)];
  }

  private readonly onWarning = (warning: NodeJS.ErrnoException): void => {
    if (warning.code !== 'THREADWRIGHT_POOL_NOT_CLOSED') return;
    this.collected++;
    this.lastWarning = warning;
  };
}
