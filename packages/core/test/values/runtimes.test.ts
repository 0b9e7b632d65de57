import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';

const folder = mkdtempSync(join(tmpdir(), 'threadwright-values-'));
const program = join(folder, 'echo.mjs');

beforeAll(() => {
  const entryPoints = [join(import.meta.dirname, 'echo.fixture.ts')];
  buildSync({ entryPoints, bundle: true, platform: 'node', format: 'esm', outfile: program });
});
afterAll(() => rmSync(folder, { recursive: true }));

test.each(['--no-warnings', '--disallow-code-generation-from-strings', '--frozen-intrinsics', '--disable-proto=throw'])(
  'values return from a thread with a small stack and from a child process, under %s',
  async (flag) => {
    const { stdout } = await promisify(execFile)(process.execPath, [flag, program]);
    expect(stdout).toBe('thread echoed\nchild echoed\n');
  },
);
