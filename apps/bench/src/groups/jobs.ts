import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Job } from '@threadwright/example/files/tasks';
import { programsOf, type Start, scratchFolder, starter } from '../harness/program.js';
import { type Figures, type Group, NO_POOL, type Row, type Trial } from '../harness/row.js';
import { order } from '../measure/inputs.js';
import { peersAtDefaults, shortlist } from '../pools/peers.js';
import type { Setup } from '../pools/pool.js';
import { threadwright } from '../pools/threadwright.js';
import type { FilesInput } from '../programs/files.js';
import type { NdjsonInput } from '../programs/ndjson.js';

interface WholeJob {
  readonly program: 'files' | 'ndjson';
  readonly peers: readonly Setup[];
  readonly usualBest: string;
  /** Writes the job's input to `folder`, for a program that writes only under `out`. */
  prepare(folder: string, out: string, isHeat: boolean): Promise<FilesInput | NdjsonInput>;
}

/** Times a program from its start to its exit. What it writes must equal what it writes with no pool. */
function wholeJob(id: string, title: string, { program, peers, usualBest, prepare }: WholeJob): Row {
  async function timerFor(trial: Trial): Promise<(start: Start) => Promise<Figures>> {
    const folder = scratchFolder();
    const out = join(folder, 'out');
    const input = await prepare(folder, out, trial.isHeat ?? false);
    const runOnce = async (start: Start) => {
      rmSync(out, { recursive: true, force: true });
      mkdirSync(out);
      const started = performance.now();
      const figures = await start(program, input).result();
      return { figures: { ...figures, wallMs: performance.now() - started }, digest: digestOf(out) };
    };
    // This run also brings the input and the libraries into the system's file cache.
    const expected = await runOnce(starter(NO_POOL, trial));
    return async (start) => {
      const { figures, digest } = await runOnce(start);
      if (digest !== expected.digest) throw new Error('wrong result: the output differs from that with no pool');
      return figures;
    };
  }

  const timers: Partial<Record<'heat' | 'round', ReturnType<typeof timerFor>>> = {};
  return {
    id,
    title,
    metrics: [{ key: 'wallMs', unit: 'ms', better: 'lower' }],
    startsPrograms: true,
    usualBest,
    contenders: programsOf([threadwright(), ...peers, { library: NO_POOL }], async (start, trial) => {
      const kind = trial.isHeat ? 'heat' : 'round';
      timers[kind] ??= timerFor(trial);
      return (await timers[kind])(start);
    }),
  };
}

function digestOf(folder: string): string {
  const hash = createHash('sha256');
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
    if (statSync(join(folder, name)).isFile()) hash.update(name).update(readFileSync(join(folder, name)));
  }
  return hash.digest('hex');
}

function onFiles(module: string, task: string, find: (out: string) => Promise<Job[]>): WholeJob {
  return {
    program: 'files',
    peers: peersAtDefaults,
    usualBest: 'tinypool',
    async prepare(folder, out) {
      const list = join(folder, 'list.json');
      writeFileSync(list, JSON.stringify(await find(out)));
      return { module: import.meta.resolve(module), task, list };
    },
  };
}

const minifying = onFiles('../tasks/minify.js', 'minifyFile', async (out) => {
  const folder = fileURLToPath(new URL('../esm/classes', import.meta.resolve('bullmq')));
  const names = readdirSync(folder).filter((name) => name.endsWith('.js'));
  return names.map((name) => ({ source: join(folder, name), target: join(out, name) }));
});

const rendering = onFiles('@threadwright/example/files/tasks', 'renderFile', async (out) => {
  const { findJobs } = await import('@threadwright/example/files/find-jobs');
  return findJobs(fileURLToPath(new URL('../../../../node_modules', import.meta.url)), out, (_path, error) => {
    throw error;
  });
});

const checkingOrders: WholeJob = {
  program: 'ndjson',
  peers: shortlist,
  usualBest: 'tinypool (concurrentTasksPerWorker: 1024)',
  async prepare(folder, out, isHeat) {
    const source = join(folder, 'orders.ndjson');
    // One order in a hundred has no items, and is invalid.
    const line = (id: number) => `${JSON.stringify(order(id, id % 100 === 99 ? 0 : 1 + (id % 5)))}\n`;
    writeFileSync(source, Array.from({ length: isHeat ? 20_000 : 200_000 }, (_, id) => line(id)).join(''));
    return { source, target: join(out, 'verdicts.txt') };
  },
};

export const coarseJobs: Group = {
  id: 'jobs-coarse',
  title: 'Whole jobs with a task for each file, from process start to exit',
  everyPeer: true,
  rows: [
    wholeJob('terser', "minify BullMQ's classes", minifying),
    wholeJob('markdown', "render the Markdown in node_modules, with the example's task", rendering),
  ],
};

export const fineJob: Group = {
  id: 'jobs-fine',
  title: 'A whole job with a task for each line, from process start to exit',
  rows: [wholeJob('ndjson', 'parse, validate and hash 200,000 lines', checkingOrders)],
};
