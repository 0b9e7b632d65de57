// Joins the built packages into `dist`, the package `threadwright` that an install from Git gives.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { membersOf, root } from './workspace.mjs';

/** Where one package names another as a module. Its name as mere text, such as a tracer's, stays. */
const SPECIFIER = /(?<=\b(?:from |import |import\(|require\(|resolve\()["'])@threadwright\//g;

const dist = join(root, 'dist');
rmSync(dist, { recursive: true, force: true });
for (const { name, folder } of membersOf('packages'))
  cpSync(join(folder, 'dist'), join(dist, name), { recursive: true });

// A package can import itself by name, so all of them meet at one copy of core.
for (const file of readdirSync(dist, { recursive: true }).filter((name) => /\.c?[jt]s$/.test(name))) {
  const path = join(dist, file);
  writeFileSync(path, readFileSync(path, 'utf8').replace(SPECIFIER, 'threadwright/'));
}
