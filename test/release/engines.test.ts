import { expect, test } from 'vitest';
import { membersOf } from '../../scripts/workspace.mjs';
import { FACTORIES, outcomeOf, program, TASKS } from '../loading/programs.js';
import { emptyProject } from '../support/project.js';
import { toolProject } from './toolchains/installed.js';

/** Each `engines` is "^A || >=B", so A and B are the oldest versions that it admits. */
const oldestOf = ({ manifest }) => manifest.engines.node.match(/\d+\.\d+\.\d+/g);
const packages = membersOf('packages');

test.each([...new Set(packages.flatMap(oldestOf))])('the packages that admit Node %s work on it', async (version) => {
  const binary = `node-${process.platform}-${process.arch}`;
  const runtime = emptyProject();
  await runtime.run(['install', '--no-audit', '--no-fund', `${binary}@${version}`], { command: 'npm' });
  const options = { command: runtime.path('node_modules', binary, 'bin/node') };
  const names = packages.filter((member) => oldestOf(member).includes(version)).map(({ manifest }) => manifest.name);
  const app = toolProject({
    'tasks.js': TASKS,
    'load.cjs': `for (const name of ${JSON.stringify(names)}) import(name).then(() => require(name));
      console.log(process.versions.node);`,
  });
  expect((await app.run(['load.cjs'], options)).stdout).toBe(`${version}\n`);
  for (const factory of FACTORIES) {
    app.write({ 'main.cjs': program(factory, "require.resolve('./tasks.js')") });
    expect(outcomeOf(await app.run(['main.cjs'], options))).toBe(42);
  }
});
