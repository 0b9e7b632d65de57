import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { manifestOf, membersOf, root } from '../../scripts/workspace.mjs';

const read = (...path) => readFileSync(join(...path), 'utf8');
const whole = manifestOf(root);
const outside = (dependencies = {}) =>
  Object.entries(dependencies).filter(([name]) => !name.startsWith('@threadwright/'));

describe.each(membersOf('packages'))('$name', ({ name, folder, manifest }) => {
  test('has a README and the licence', () => {
    expect(read(folder, 'README.md')).toContain(manifest.name);
    expect(read(folder, 'LICENSE')).toBe(read(root, 'LICENSE'));
    expect(manifest).toMatchObject({ license: whole.license, engines: whole.engines });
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
      expect(Object.keys(whole.exports)).toContain(`./${name}${subpath.slice(1)}`);
  });
});
