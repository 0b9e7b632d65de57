import { mkdirSync, statSync } from 'node:fs';
import { ThreadPoolExecutor } from '@threadwright/core';
import { compareWithNoPool } from './compare.js';
import { findJobs } from './find-jobs.js';
import { Progress } from './progress.js';
import type * as tasks from './tasks.js';

export interface FolderOptions {
  readonly folder: string;
  readonly out: string;
  /** Default: one for each CPU. */
  readonly threads: number | undefined;
  readonly compress: boolean;
  /** Whether to do the job again without the pool, and say how the times compare. */
  readonly compare: boolean;
}

/** Renders all that it can, and names what it cannot. Resolves to whether nothing failed. */
export async function renderFolder({ folder, out, threads, compress, compare }: FolderOptions): Promise<boolean> {
  const start = performance.now();
  const found = statSync(folder, { throwIfNoEntry: false });
  if (!found?.isDirectory()) throw new Error(found ? `${folder} is not a folder` : `There is no folder ${folder}`);

  let failed = 0;
  const reportFailure = (path: string, error: unknown) => {
    failed++;
    console.error(`Failed: ${path}: ${(error as Error).message}`);
  };
  const jobs = findJobs(folder, out, reportFailure);
  if (jobs.length === 0) throw new Error(`Found no Markdown (.md or .markdown) under ${folder}`);
  mkdirSync(out, { recursive: true });

  const task = compress ? 'renderAndCompress' : 'renderFile';
  const poolStart = performance.now();
  const pool = new ThreadPoolExecutor<typeof tasks>({
    name: 'render',
    tasks: new URL('./tasks.js', import.meta.url),
    corePoolSize: threads,
  });
  console.log(`Rendering ${count(jobs.length, 'file')} from ${folder}`);
  const progress = new Progress(jobs.length);
  let rendered = 0;
  for await (const outcome of pool.map(task, jobs, { settled: true, ordered: false })) {
    if (outcome.status === 'fulfilled') {
      rendered++;
    } else {
      progress.clear();
      reportFailure(outcome.input.source, outcome.reason);
    }
    progress.advance();
  }
  progress.clear();
  await pool.close();
  const poolMs = performance.now() - poolStart;

  const seconds = ((performance.now() - start) / 1000).toFixed(2);
  const summary = `Rendered ${count(rendered, 'file')} to ${out} in ${seconds} s on ${count(pool.stats().largestPoolSize, 'thread')}`;
  console.log(failed === 0 ? summary : `${summary}; ${failed} failed`);
  if (compare) await compareWithNoPool(task, jobs, out, poolMs);
  return failed === 0;
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
