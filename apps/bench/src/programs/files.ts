// A build tool: one task for each file, all submitted at once.
import { readFileSync } from 'node:fs';
import { cpuMs, openRunner, programInput, report } from './runner.js';

export interface FilesInput {
  readonly module: string;
  readonly task: string;
  /** A JSON file that lists each task's input. */
  readonly list: string;
}

const { module, task, list } = programInput as FilesInput;
const { run, close } = await openRunner(module, task);
const jobs: unknown[] = JSON.parse(readFileSync(list, 'utf8'));
await Promise.all(jobs.map((job) => run(job)));
await close();
report({ cpuMs: cpuMs() });
