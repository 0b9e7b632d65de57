import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { Executor } from '@threadwright/core';

/** What the kernel's scheduler has counted for one of its threads. */
export interface CpuTimes {
  readonly onCpuMs: number;
  /** Time in which it was ready to run, while every CPU was taken. */
  readonly readyMs: number;
}

/** The folders under `/proc` of the kernel's threads that may do the pool's work. */
function foldersOf(pool: Executor): string[] {
  const own = readlinkSync('/proc/thread-self');
  if (!pool.hasThreads) return [own];
  const pids = pool.threads().flatMap(({ pid }) => pid ?? []);
  if (pids.length > 0) return pids.map(String);
  // Node does not say which of them is which worker, so all but the owner count.
  const tasks = own.replace(/\d+$/, '');
  return readdirSync(`/proc/${tasks}`)
    .map((id) => tasks + id)
    .filter((folder) => folder !== own);
}

function orNone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    // The system is not Linux, the process may not read `/proc`, or the thread has just exited.
    return [];
  }
}

/** Running totals, by a key for each thread. Empty where the system does not tell. */
export function readCpuTimes(pool: Executor): [key: string, times: CpuTimes][] {
  return orNone(() => foldersOf(pool)).flatMap((folder) =>
    orNone<[string, CpuTimes]>(() => {
      const [onCpuNs, readyNs] = readFileSync(`/proc/${folder}/schedstat`, 'latin1').split(' ').map(Number);
      return [[folder, { onCpuMs: onCpuNs! / 1e6, readyMs: readyNs! / 1e6 }]];
    }),
  );
}
