import { setDepth } from '../nesting.js';
import { type ChildSetup, STARTED_BY } from '../setup.js';

export function applySetup({ depth, argv, cwd }: ChildSetup): void {
  delete process.env[STARTED_BY];
  setDepth(depth);
  process.argv = [process.execPath, ...argv];
  if (cwd !== undefined) process.chdir(cwd);
}
