import { join } from 'node:path';
import { expect } from 'vitest';
import { root } from '../../scripts/workspace.mjs';

/** Fails unless publint and are-the-types-wrong both pass the tarball. `entries` are the subpaths that have types. */
export async function expectPublishable(within, tarball, entries) {
  const tool = (name) => ({ command: join(root, 'node_modules', '.bin', name) });
  await within.run(['run', tarball, '--strict'], tool('publint'));
  const { stdout } = await within.run([tarball, '--no-definitely-typed', '--entrypoints', ...entries], tool('attw'));
  // It also exits with 0 for a package that has no types at all.
  expect(stdout).toContain('No problems found');
}
