import { buffersKept, type MemorySample, memoryTrend, sampleMemory } from './memory.js';
import type { Storm, StormOptions } from './storm.js';

/** In a shorter run the allocator is still warming up, so the size of the process says nothing about leaks. */
const RESIDENT_WARM_UP_TASKS = 1_000_000;

export interface Check {
  readonly passed: boolean;
  readonly text: string;
}

export function listCounts(counts: Record<string, number>): string {
  return Object.entries(counts)
    .map(([name, count]) => `${count.toLocaleString('en')} ${name}`)
    .join(', ');
}

export function checksOf({ ledger, saboteur, memory }: Storm, options: StormOptions, terminated: boolean): Check[] {
  const { kills, deaths } = saboteur;
  const { crashed } = ledger.outcomes;
  const memoryKinds: (keyof MemorySample)[] = options.tasks < RESIDENT_WARM_UP_TASKS ? ['heap'] : ['heap', 'resident'];
  const buffers = buffersKept(memory[0]!, sampleMemory());
  return [
    { passed: terminated, text: terminated ? 'the pool terminated' : 'the pool stalled' },
    ...Object.entries(ledger.audit()).map(([fault, count]) => ({ passed: count === 0, text: `${count} ${fault}` })),
    {
      passed: kills >= options.kills,
      text: `${kills} thread kills, of ${options.kills} needed: ${listCounts(deaths)}`,
    },
    { passed: crashed <= deaths.crashed, text: `${crashed} tasks failed by ${deaths.crashed} crashes` },
    { passed: buffers.isFlat, text: `${buffers.keptMib.toFixed(1)} MiB of buffers outlived the threads` },
    ...memoryKinds.map((kind) => {
      const { earlyMib, lateMib, isFlat } = memoryTrend(memory, kind);
      return { passed: isFlat, text: `${kind} memory went from ${earlyMib.toFixed(1)} to ${lateMib.toFixed(1)} MiB` };
    }),
  ];
}
