// Runs once before the release tests: packs every package, and installs the tarballs beside the tools that users have.
import { execFile } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { manifestOf, membersOf, root } from '../../scripts/workspace.mjs';

/** docs/loading.md names these major versions. */
const TOOLS = {
  '@nestjs/common': '11',
  '@nestjs/core': '11',
  '@rollup/plugin-commonjs': '29',
  '@rollup/plugin-node-resolve': '16',
  '@rollup/plugin-terser': '1',
  '@rollup/plugin-typescript': '12',
  '@types/jest': '30',
  '@types/ms': '2',
  '@types/node': '20',
  '@types/react': '19',
  bun: '1',
  deno: '2',
  esbuild: '0.28',
  jest: '30',
  'jest-environment-jsdom': '30',
  ms: '2',
  next: '16',
  react: '19',
  'react-dom': '19',
  'reflect-metadata': '0.2',
  rollup: '4',
  'ts-jest': '29',
  'ts-loader': '9',
  'ts-node': '10',
  tslib: '2',
  tsx: '4',
  typescript: '5',
  vite: '8',
  vitest: '4',
  webpack: '5',
  'webpack-cli': '7',
};

export default async function install({ provide }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'threadwright-')));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name !== 'npm_config_local_prefix'));
  const run = (cwd, command, ...args) => promisify(execFile)(command, args, { cwd, env });
  try {
    // pnpm packs as it publishes, with real version ranges.
    const pnpm = ['--yes', manifestOf(root).packageManager];
    await run(root, 'npx', ...pnpm, '--filter=./packages/*', 'pack', '--pack-destination', folder);
    const tarballs = Object.fromEntries(
      membersOf('packages').map(({ name, manifest }) => [
        name,
        join(folder, `threadwright-${name}-${manifest.version}.tgz`),
      ]),
    );
    // The scripts of Bun and Deno only put their binaries in place.
    const manifest = { dependencies: TOOLS, allowScripts: { bun: true, deno: true } };
    writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
    await run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...Object.values(tarballs));
    provide('tarballs', tarballs);
    provide('installed', folder);
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
