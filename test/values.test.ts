import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { root } from '../scripts/workspace.mjs';
import { project } from './support/project.js';

const paths = [
  ...readdirSync(join(root, 'test/values')).map((name) => join(root, 'test/values', name)),
  ...['any-value.mjs', 'fingerprint.mjs'].map((name) => join(root, 'packages/core/test/values', name)),
];
const files = Object.fromEntries(paths.map((path) => [basename(path), readFileSync(path, 'utf8')]));

describe.each(['workerThreads', 'childProcesses'])('on %s', (factory) => {
  test('submit, broadcast, stream and the backlog deliver sequences of values as structuredClone does', async () => {
    const { stdout } = await project(files).run(['sequences.mjs', factory]);
    expect(Number(stdout)).toBeGreaterThan(400);
  });

  test('they do so in a program that has replaced built-ins', async () => {
    const { stdout } = await project(files).run(['replaced.mjs', factory]);
    expect(stdout).toBe('submit,broadcast,stream,backlog\n');
  });
});
