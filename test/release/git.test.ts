import { existsSync, rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { manifestOf, membersOf, root } from '../../scripts/workspace.mjs';
import { emptyProject } from '../support/project.js';
import { expectAllToWork } from './all-packages.js';
import { expectPublishable } from './packing.js';

const TASKS = `import { currentThread } from 'threadwright/thread';
export const answer = (half) => currentThread().slot * 2 * half;`;

const MAIN = `import assert from 'node:assert/strict';
import { ThreadPoolExecutor } from 'threadwright';
import * as core from 'threadwright/core';
import { abortPolicy } from 'threadwright/policies';
import { childProcesses } from 'threadwright/process';
import { ArrayQueue } from 'threadwright/queues';
import { inlineThreads } from 'threadwright/testing';

assert.equal(core.ThreadPoolExecutor, ThreadPoolExecutor);
for (const threadFactory of [undefined, childProcesses(), inlineThreads()]) {
  const tasks = new URL('./tasks.js', import.meta.url);
  const pool = new ThreadPoolExecutor({ tasks, threadFactory, queue: new ArrayQueue(1), rejectionPolicy: abortPolicy() });
  console.log(await pool.submit('answer', 21));
  await pool.close();
}`;

// Git gives npm the last commit, not the working tree.
test('an install from Git gives the package threadwright, with the others as subpaths', async () => {
  const app = emptyProject({ 'tasks.js': TASKS, 'main.js': MAIN });
  const npm = (...args) => app.run([...args, '--no-audit', '--no-fund'], { command: 'npm' });
  const { peerDependencies, optionalDependencies } = manifestOf(root);

  await npm('install', `git+${pathToFileURL(root).href.replace(/\/$/, '')}`);
  for (const peer of Object.keys(peerDependencies)) expect(existsSync(app.path('node_modules', peer))).toBe(false);
  for (const name of Object.keys(optionalDependencies)) rmSync(app.path('node_modules', name), { recursive: true });
  expect((await app.run(['main.js'])).stdout).toBe('42\n42\n42\n');

  await app.run(['-czf', 'whole.tgz', '-C', 'node_modules', 'threadwright'], { command: 'tar' });
  const entries = ['.', 'thread', 'testing', 'unplugin/vite', ...membersOf('packages').map(({ name }) => name)];
  await expectPublishable(app, app.path('whole.tgz'), entries);

  await npm('install', ...Object.entries(peerDependencies).map(([name, range]) => `${name}@${range}`));
  await expectAllToWork(app, 'threadwright');
});
