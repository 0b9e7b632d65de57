// pnpm --filter @threadwright/durable soak:drain [TASKS]
// Stores the tasks, then drains them and prints the memory in use at each tenth of the way.
import { readFileSync, rmSync } from 'node:fs';
import { ThreadPoolExecutor } from '@threadwright/core';
import { Backlog, localStore } from '@threadwright/durable';
import { makeDirectory, TASKS, until } from '../test/support/harness.mjs';

const total = Number(process.argv[2] ?? 1_000_000);
const ALLOWED_GROWTH_MIB = 16;
const toMiB = (bytes) => Math.round(bytes / 2 ** 20);

/** The resident size also counts the pages of the mapped store, which the kernel can drop. Linux tells them apart. */
function memory() {
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  const anonymous =
    process.platform === 'linux'
      ? /RssAnon:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] * 1024
      : heapUsed + external;
  return { heapMiB: toMiB(heapUsed), ownMiB: toMiB(anonymous), residentMiB: toMiB(rss) };
}

const directory = makeDirectory();
const backlog = new Backlog(localStore(directory));
for (let stored = 0; stored < total; stored += 1_000) {
  const length = Math.min(1_000, total - stored);
  await Promise.all(Array.from({ length }, (_, index) => backlog.add('nothing', { order: stored + index })));
}

const startedAt = performance.now();
const pool = new ThreadPoolExecutor({ tasks: TASKS, corePoolSize: 2, plugins: [backlog] });
const samples = [];
for (let tenth = 1; tenth <= 10; tenth++) {
  await until(async () => (await backlog.size()) <= total - (total * tenth) / 10, Infinity);
  samples.push({ done: pool.stats().completedTaskCount, ...memory() });
}
const seconds = (performance.now() - startedAt) / 1_000;
await pool.close();
await backlog.close();
rmSync(directory, { recursive: true });

const growthMiB = Math.max(...samples.map((sample) => sample.ownMiB)) - samples[0].ownMiB;
console.table(samples);
console.log({ total, perSecond: Math.round(total / seconds), growthMiB });
process.exitCode = samples.at(-1).done === total && growthMiB <= ALLOWED_GROWTH_MIB ? 0 : 1;
