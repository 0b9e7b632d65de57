import { programsOf } from '../harness/program.js';
import type { Group, Metric, Row } from '../harness/row.js';
import { peersAtDefaults } from '../pools/peers.js';
import { threadwright } from '../pools/threadwright.js';
import type { ColdInput } from '../programs/cold.js';

export const WALL: Metric = { key: 'wallMs', unit: 'ms', better: 'lower' };
const PACED: Metric[] = [
  { key: 'p50', unit: 'µs, median', better: 'lower' },
  { key: 'p99', unit: 'µs at p99', better: 'lower' },
  { key: 'laterCpuMs', unit: 'ms of CPU after the first', better: 'lower' },
  { key: 'cpuMs', unit: 'ms of CPU from import', better: 'lower' },
];

const SHAPES = {
  page: 'pages of 1,800 characters',
  order: 'orders with 12 line items',
  chunk: 'chunks of 4 KiB',
} satisfies Record<ColdInput['shape'], string>;

function usualBestAt({ count, pauseMs }: ColdInput): string {
  if (pauseMs !== undefined) return 'workerpool';
  return count < 5000 ? 'tinypool' : 'poolifier';
}

function row(id: string, title: string, input: ColdInput, metrics = [WALL]): Row {
  return {
    id,
    title,
    metrics,
    startsPrograms: true,
    usualBest: usualBestAt(input),
    contenders: programsOf([threadwright(), ...peersAtDefaults], (start) => start('cold', input).result()),
  };
}

function bursts(count: number): Row[] {
  return (['page', 'order', 'chunk'] as const).map((shape) =>
    row(`cold-${count}-${shape}`, `the last of ${count.toLocaleString('en-US')} ${SHAPES[shape]}`, { shape, count }),
  );
}

export const cold: Group = {
  id: 'cold',
  title: 'A cold process: from import to a result',
  everyPeer: true,
  rounds: 7,
  rows: [
    row('cold-first', 'the first', { shape: 'page', count: 1 }),
    // A peer starts all of its threads at once, and Threadwright one for each task. This row leaves that difference out.
    row('cold-first-alone', 'the first, in a pool of one thread', { shape: 'page', count: 1, threads: 1 }),
    ...bursts(500),
    ...bursts(5000),
  ],
};

export const light: Group = {
  id: 'light',
  title: 'A cold process with light traffic: the first 500 tasks, 2 ms apart',
  everyPeer: true,
  rounds: 4,
  rows: (['page', 'order'] as const).map((shape) =>
    row(`light-${shape}`, SHAPES[shape], { shape, count: 500, pauseMs: 2 }, PACED),
  ),
};
