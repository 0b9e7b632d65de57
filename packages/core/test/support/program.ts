import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { until } from './latch.mjs';
import { scratch } from './scratch.js';

const url = (path) => JSON.stringify(new URL(path, import.meta.url));

/** What every program can use. `latches` are fresh, and `start` makes a pool of one thread. */
const prelude = (latches) => `
import * as core from ${url('../../dist/index.js')};
import { blockFor, blockUntil, isOpen, open, opened, until } from ${url('./latch.mjs')};
const latches = ${JSON.stringify(latches)};
const threadPlugin = (options) => ({ thread: { module: ${url('./thread-plugin.mjs')}, options } });
const start = (options) =>
  new core.ThreadPoolExecutor({ tasks: ${url('./tasks.mjs')}, name: 'test', corePoolSize: 1, ...options });
`;

/** Runs an ES module in a Node process of its own, which ends with the test at the latest. */
export function launch(source: string, flags: string[] = []) {
  const path = scratch();
  const latches = { started: path(), release: path(), seen: path(), done: path() };
  const file = path('program.mjs');
  writeFileSync(file, prelude(latches) + source);
  const child = spawn(process.execPath, [...flags, file], { env: { ...process.env, FORCE_COLOR: undefined } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  return {
    child,
    latches,
    printed: (text) => until(() => (output.stdout + output.stderr).includes(text)),
    ended: once(child, 'close').then(([code, signal]) => ({ code, signal, ...output })),
  };
}

/** Resolves to the program's exit and output. */
export function run(source: string, flags?: string[]) {
  return launch(source, flags).ended;
}

/** The result of a program that exits by itself, having printed only this. */
export function cleanExit(stdout = '') {
  return { code: 0, signal: null, stdout, stderr: '' };
}
