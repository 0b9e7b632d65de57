import { expect, inject, test } from 'vitest';
import { membersOf } from '../../scripts/workspace.mjs';
import { FACTORIES, outcomeOf, program, TASKS } from '../loading/programs.js';
import { emptyProject } from '../support/project.js';
import { expectAllToWork } from './all-packages.js';
import { expectPublishable } from './packing.js';

const packages = membersOf('packages');

test.each(packages)('$name passes publint and are-the-types-wrong', async (member) => {
  const folder = emptyProject();
  const typed = Object.entries(member.manifest.exports).filter(([, target]) => typeof target === 'object');
  await expectPublishable(
    folder,
    inject('tarballs')[member.name],
    typed.map(([subpath]) => subpath),
  );
});

test('the tarballs install outside the checkout and run tasks', async () => {
  const app = emptyProject({ 'tasks.js': TASKS });
  const tarballs = Object.values(inject('tarballs'));
  await app.run(['install', '--no-audit', '--no-fund', ...tarballs], { command: 'npm' });
  for (const factory of FACTORIES) {
    app.write({ 'main.cjs': program(factory, "require.resolve('./tasks.js')", { load: 'require' }) });
    expect(outcomeOf(await app.run(['main.cjs']))).toBe(42);
  }
  await expectAllToWork(app, '@threadwright');
});
