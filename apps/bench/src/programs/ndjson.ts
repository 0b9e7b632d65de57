// An import job: one task for each line of a file, and one line of output for each, in order.
import { readFileSync, writeFileSync } from 'node:fs';
import type { Verdict } from '../tasks/orders.js';
import { cpuMs, openRunner, programInput, report } from './runner.js';

export interface NdjsonInput {
  readonly source: string;
  readonly target: string;
}

const IN_FLIGHT = 256;

const { source, target } = programInput as NdjsonInput;
const { run, close } = await openRunner(new URL('../tasks/orders.js', import.meta.url).href, 'checkOrder');
const bytes = readFileSync(source);
const output: string[] = [];
let offset = 0;

async function checkLines(): Promise<void> {
  while (offset < bytes.length) {
    const end = bytes.indexOf(0x0a, offset);
    const result = run(bytes.toString('utf8', offset, end));
    offset = end + 1;
    const index = output.push('') - 1;
    // Without a pool there is nothing to await, and a program would not.
    const verdict = ('then' in (result as object) ? await result : result) as Verdict;
    output[index] = 'problem' in verdict ? verdict.problem : `${verdict.id} ${verdict.sha256}`;
  }
}

await Promise.all(Array.from({ length: IN_FLIGHT }, checkLines));
writeFileSync(target, output.join('\n'));
await close();
report({ cpuMs: cpuMs() });
