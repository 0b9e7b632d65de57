import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type * as tasks from '@threadwright/example/files/tasks';
import { ratiosTo } from '../harness/remarks.js';
import { type Contender, type Group, type Metric, THREADWRIGHT } from '../harness/row.js';
import { check } from '../measure/cases.js';
import { stopwatch } from '../measure/meter.js';
import { THREADS } from '../pools/pool.js';

const WALL: Metric = { key: 'wallMs', unit: 'ms', better: 'lower' };
const TASKS = '@threadwright/example/files/tasks';
const folder = fileURLToPath(new URL('../../../../node_modules', import.meta.url));

/** Times the job as its user waits for it: from importing the pool to the last page, with no warm-up. */
function rendering(library: string, renderAll: (jobs: tasks.Job[]) => Promise<unknown>): Contender {
  return {
    library,
    async run() {
      const { findJobs } = await import('@threadwright/example/files/find-jobs');
      const out = mkdtempSync(join(tmpdir(), 'threadwright-bench-'));
      try {
        const jobs = findJobs(folder, out, (_path, error) => {
          throw error;
        });
        const elapsed = stopwatch();
        await renderAll(jobs);
        const { wallMs, cpuMs } = elapsed();

        const { renderFile }: typeof tasks = await import(TASKS);
        const reference = join(out, 'reference');
        for (const { source, target } of jobs) {
          renderFile({ source, target: reference });
          check(readFileSync(target, 'utf8'), readFileSync(reference, 'utf8'));
        }
        return { wallMs, cpuMs, files: jobs.length };
      } finally {
        rmSync(out, { recursive: true });
      }
    },
  };
}

export const realJob: Group = {
  id: 'real-job',
  title: "The example's job",
  rows: [
    {
      id: 'markdown',
      title: 'render the Markdown in node_modules, from a cold start',
      metrics: [WALL],
      remark: ratiosTo(WALL, 'piscina', 'one thread'),
      contenders: [
        rendering(THREADWRIGHT, async (jobs) => {
          const { ThreadPoolExecutor } = await import('@threadwright/core');
          const pool = new ThreadPoolExecutor<typeof tasks>({
            tasks: new URL(import.meta.resolve(TASKS)),
            corePoolSize: THREADS,
          });
          for await (const _ of pool.map('renderFile', jobs, { ordered: false }));
          await pool.close();
        }),
        rendering('piscina', async (jobs) => {
          const { Piscina } = await import('piscina');
          const pool = new Piscina({
            filename: import.meta.resolve(TASKS),
            name: 'renderFile',
            minThreads: THREADS,
            maxThreads: THREADS,
          });
          await Promise.all(jobs.map((job) => pool.run(job)));
          await pool.destroy();
        }),
        rendering('one thread', async (jobs) => {
          const { renderFile }: typeof tasks = await import(TASKS);
          for (const job of jobs) renderFile(job);
        }),
      ],
    },
  ],
};
