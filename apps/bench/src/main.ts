import { availableParallelism, cpus } from 'node:os';
import { groups } from './groups/index.js';
import { bytesHashedIn } from './harness/calibrate.js';
import { Contest } from './harness/contest.js';
import { isolate, type Order } from './harness/isolate.js';
import { groupAsMarkdown } from './harness/markdown.js';
import { type Options, parseOptions, usage } from './harness/options.js';
import { THREADWRIGHT } from './harness/row.js';
import { type RowSummary, summarize } from './harness/summary.js';

async function bench({ groups, durationMs, nodeFlags, json }: Options): Promise<void> {
  const sizes = new Set(groups.flatMap(({ rows }) => rows.flatMap(({ cpuMicros }) => cpuMicros ?? [])));
  const trial = { durationMs, hashBytes: Object.fromEntries([...sizes].map((size) => [size, bytesHashedIn(size)])) };
  const run = async (order: Order) => {
    if (process.stderr.isTTY)
      process.stderr.write(`${order.row}: ${order.contender}`.slice(0, process.stderr.columns - 1));
    const outcome = await isolate(order, groups, nodeFlags);
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
    if ('error' in outcome && order.contender.startsWith(THREADWRIGHT)) process.exitCode = 1;
    return outcome;
  };
  const contest = new Contest({ trial, run });

  const machine = `Node ${process.version}, ${process.platform} ${process.arch}, ${availableParallelism()} cores (${cpus()[0]?.model})`;
  if (!json) console.log(`${machine}. Warm rounds last ${durationMs} ms. Above 1x, Threadwright is ahead.\n`);
  const report: { id: string; rounds: number; rows: RowSummary[] }[] = [];
  for (const group of groups) {
    const rows: RowSummary[] = [];
    for (const row of group.rows) rows.push(summarize(row, await contest.run(row, group.rounds, group.everyPeer)));
    report.push({ id: group.id, rounds: group.rounds, rows });
    if (!json) console.log(groupAsMarkdown(group, rows));
  }
  if (json) console.log(JSON.stringify({ machine, ...trial, groups: report }, null, 2));
}

function list({ groups }: Options): void {
  for (const group of groups) {
    console.log(`${group.id}: ${group.title}`);
    for (const row of group.rows) console.log(`  ${row.id.padEnd(20)} ${row.title}`);
  }
}

let options: Options;
try {
  options = parseOptions(process.argv.slice(2), groups);
} catch (error) {
  console.error(`${(error as Error).message}\n\n${usage}`);
  process.exit(2);
}
if (options.help) console.log(usage);
else if (options.list) list(options);
else await bench(options);
