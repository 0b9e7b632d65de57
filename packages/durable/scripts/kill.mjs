// pnpm --filter @threadwright/durable soak:kill [ROUNDS] [SEED]
import { killRounds } from '../test/support/kill-rounds.mjs';

const [rounds = 100, seed = Date.now() % 2 ** 31] = process.argv.slice(2).map(Number);
const report = await killRounds({ rounds, seed });
console.log({ rounds, seed, ...report });
const faults = report.lost + report.repeatedAttemptNumbers + report.deadLetters + report.errors.length;
process.exitCode = faults === 0 && report.acknowledged > 0 ? 0 : 1;
