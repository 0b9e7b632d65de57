import { buffersKept, type MemorySample, memoryTrend, sampleMemory } from './memory.js';
import { readRunLog } from './run-log.js';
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

export function checksOf(
  { ledger, saboteur, memory, memoryBefore }: Storm,
  options: StormOptions,
  terminated: boolean,
  runLogPath: string,
): Check[] {
  const { kills, deaths } = saboteur;
  const { crashedInPlace } = ledger;
  // A thread that is killed for one task's sake can have others only if it has several places.
  const losses = deaths.crashed + (options.tasksPerThread > 1 ? deaths.killed : 0);
  const memoryKinds: (keyof MemorySample)[] = options.tasks < RESIDENT_WARM_UP_TASKS ? ['heap'] : ['heap', 'resident'];
  const buffers = buffersKept(memoryBefore, sampleMemory());
  return [
    { passed: terminated, text: terminated ? 'the pool terminated' : 'the pool stalled' },
    ...Object.entries(ledger.audit(readRunLog(runLogPath))).map(([fault, count]) => ({
      passed: count === 0,
      text: `${count} ${fault}`,
    })),
    {
      passed: kills >= options.kills,
      text: `${kills} thread kills, of ${options.kills} needed: ${listCounts(deaths)}`,
    },
    {
      passed: crashedInPlace <= losses * options.tasksPerThread,
      text: `${crashedInPlace} tasks failed with ${losses} threads`,
    },
    { passed: buffers.isFlat, text: `${buffers.keptMib.toFixed(1)} MiB of buffers outlived the threads` },
    ...memoryKinds.map((kind) => {
      const { earlyMib, lateMib, isFlat } = memoryTrend(memory, kind);
      return { passed: isFlat, text: `${kind} memory went from ${earlyMib.toFixed(1)} to ${lateMib.toFixed(1)} MiB` };
    }),
  ];
}
