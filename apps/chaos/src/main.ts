import { parseOptions, usage } from './options.js';
import { checksOf, listCounts } from './report.js';
import { Storm, type StormOptions } from './storm.js';

let options: StormOptions;
try {
  options = parseOptions(process.argv.slice(2));
} catch (error) {
  console.error(`${(error as Error).message}\n${usage}`);
  process.exit(2);
}

console.log(
  `Running ${options.tasks.toLocaleString('en')} tasks with --seed ${options.seed} on Node ${process.version}`,
);
const storm = new Storm(options);
const terminated = await storm.run((submitted) => {
  if (submitted > 0) console.log(`  ${listCounts({ submitted, kills: storm.saboteur.kills })}`);
});
const checks = checksOf(storm, options, terminated);
console.log(`Took ${process.uptime().toFixed(1)} s, with ${storm.saboteur.resizes} resizes`);
console.log(`Outcomes: ${listCounts(storm.ledger.outcomes)}`);
for (const { passed, text } of checks) console.log(`${passed ? 'ok  ' : 'FAIL'} ${text}`);
if (storm.ledger.firstUnexplained !== undefined) console.error(storm.ledger.firstUnexplained);
// A stalled pool would keep the process alive.
if (!checks.every((check) => check.passed)) process.exit(1);
