import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseOptions, usage } from './options.js';
import { checksOf, listCounts } from './report.js';
import { Storm, type StormOptions } from './storm.js';

let runs: StormOptions[];
try {
  runs = parseOptions(process.argv.slice(2));
} catch (error) {
  console.error(`${(error as Error).message}\n${usage}`);
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), 'threadwright-chaos-'));
const runLogPath = join(folder, 'runs');
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

for (const options of runs) {
  const { tasks, factory, tasksPerThread, seed } = options;
  const startedAt = process.uptime();
  console.log(
    `Running ${tasks.toLocaleString('en')} tasks on ${factory}, ${tasksPerThread} a thread, with --seed ${seed} on Node ${process.version}`,
  );
  writeFileSync(runLogPath, '');
  const storm = new Storm(options, runLogPath);
  const terminated = await storm.run((submitted) => {
    if (submitted > 0) console.log(`  ${listCounts({ submitted, kills: storm.saboteur.kills })}`);
  });
  const checks = checksOf(storm, options, terminated, runLogPath);
  console.log(`Took ${(process.uptime() - startedAt).toFixed(1)} s, with ${listCounts(storm.saboteur.controls)}`);
  console.log(`Outcomes: ${listCounts(storm.ledger.outcomes)}`);
  for (const { passed, text } of checks) console.log(`${passed ? 'ok  ' : 'FAIL'} ${text}`);
  if (storm.ledger.firstUnexplained !== undefined) console.error(storm.ledger.firstUnexplained);
  // A stalled pool would keep the process alive.
  if (!checks.every((check) => check.passed)) process.exit(1);
}
