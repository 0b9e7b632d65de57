import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Returns a function that names fresh paths, for latches and journals, in a folder that ends with the test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'threadwright-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  let count = 0;
  return (name = `latch-${++count}`) => join(folder, name);
}
