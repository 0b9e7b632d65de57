import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { manifestOf, membersOf, root } from '../../scripts/workspace.mjs';
import { emptyProject } from '../support/project.js';

const read = (...path) => readFileSync(join(...path), 'utf8');
const whole = manifestOf(root);
const outside = (dependencies = {}) =>
  Object.entries(dependencies).filter(([name]) => !name.startsWith('@threadwright/'));

describe.each(membersOf('packages'))('$name', ({ name, folder, manifest }) => {
  test('has a README and the licence', () => {
    expect(read(folder, 'README.md')).toContain(manifest.name);
    expect(read(folder, 'LICENSE')).toBe(read(root, 'LICENSE'));
    expect(manifest.license).toBe(whole.license);
  });

  test('tells npm where it comes from, what it is about and where it runs', () => {
    expect(manifest.repository).toEqual({ ...whole.repository, directory: `packages/${name}` });
    expect(manifest.keywords).toContain('threadwright');
    // The plugin for bundlers needs `require` of ES modules. engines.test.ts runs the lowest versions.
    expect(manifest.engines).toEqual(name === 'unplugin' ? { node: '^20.19.0 || >=22.12.0' } : whole.engines);
  });

  test('has a changeset, or a changelog made from one', () => {
    const changesets = readdirSync(join(root, '.changeset')).map((file) => read(root, '.changeset', file));
    const isListed = changesets.some((text) => new RegExp(`^['"]${manifest.name}['"]:`, 'm').test(text));
    expect(isListed || existsSync(join(folder, 'CHANGELOG.md'))).toBe(true);
  });

  test('has its dependencies and subpaths in the package threadwright, where none is required', () => {
    expect(whole.dependencies).toBeUndefined();
    expect(whole.optionalDependencies).toMatchObject(Object.fromEntries(outside(manifest.dependencies)));
    for (const [peer, range] of outside(manifest.peerDependencies))
      expect([whole.peerDependencies[peer], whole.peerDependenciesMeta[peer]]).toEqual([range, { optional: true }]);
    for (const subpath of Object.keys(manifest.exports).filter((key) => !['.', './package.json'].includes(key)))
      expect(whole.exports[`./${name}${subpath.slice(1)}`] ?? whole.exports[`./${name}/*`], subpath).toBeDefined();
  });
});

test.each([
  ['minor', []],
  ['major', membersOf('packages').filter(({ manifest }) => manifest.peerDependencies?.['@threadwright/core'])],
])('a %s release of core gives a major release only to packages that it breaks', async (type, broken) => {
  const copy = emptyProject({
    'package.json': '{ "name": "root", "private": true }',
    'pnpm-workspace.yaml': 'packages: [packages/*]',
    '.changeset/config.json': JSON.stringify({ ...JSON.parse(read(root, '.changeset/config.json')), changelog: false }),
    '.changeset/change.md': `---\n'@threadwright/core': ${type}\n---\n\nA change.\n`,
  });
  for (const { name, manifest } of membersOf('packages'))
    copy.write({ [`packages/${name}/package.json`]: JSON.stringify({ ...manifest, version: '1.0.0' }) });
  await copy.run([join(root, 'node_modules/@changesets/cli/bin.js'), 'version']);
  const versionOf = (name) => manifestOf(copy.path('packages', name)).version;
  expect(versionOf('core')).toBe(type === 'minor' ? '1.1.0' : '2.0.0');
  expect(membersOf('packages').filter(({ name }) => name !== 'core' && versionOf(name) === '2.0.0')).toEqual(broken);
});
