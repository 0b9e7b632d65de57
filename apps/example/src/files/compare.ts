import { mkdtempSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import type * as tasks from './tasks.js';

/** Does the jobs again on this thread, and prints how long that took beside the pool's time. */
export async function compareWithNoPool(
  task: keyof typeof tasks,
  jobs: readonly tasks.Job[],
  out: string,
  poolMs: number,
): Promise<void> {
  console.log('Doing the same with no pool');
  // Inside `out`, so that both runs write to the same disk.
  const scratch = mkdtempSync(join(out, '.no-pool-'));
  const start = performance.now();
  // Loaded on the clock, as each of the pool's threads loaded it.
  const run = (await import('./tasks.js'))[task];
  for (const { source, target } of jobs) {
    try {
      run({ source, target: join(scratch, relative(out, target)) });
    } catch {
      // The run on the pool has reported this file.
    }
  }
  const aloneMs = performance.now() - start;
  rmSync(scratch, { recursive: true });

  const [pool, alone, ratio] = [poolMs / 1000, aloneMs / 1000, aloneMs / poolMs].map((value) => value.toFixed(2));
  console.log(`On the pool: ${pool} s. With no pool: ${alone} s. The pool was ${ratio} times as fast.`);
}
