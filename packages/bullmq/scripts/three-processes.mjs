// pnpm --filter @threadwright/bullmq soak [ROUNDS]
import { threeProcesses } from '../test/support/three-processes.mjs';

const rounds = Number(process.argv[2] ?? 20);
const report = await threeProcesses({ rounds, outageMs: 3_000 });
console.log({ rounds, ...report });
process.exitCode = report.lost + report.deadLetters === 0 && report.acknowledged > 0 ? 0 : 1;
