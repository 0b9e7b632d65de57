import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serializeValue, type ThreadRequest, threadSettings } from '@threadwright/core';
import { depthOfChild } from '../nesting.js';
import type { ChildSetup } from '../setup.js';
import { envToRunAsNode } from './executable.js';
import { flagsFor, nodeOptionsFor } from './flags.js';
import type { ChildProcessesOptions } from './options.js';

/** The code in `../child`, as one expression for each entry. Put in by the build: see `tsup.config.ts`. */
declare const CHILD_SOURCE: string;
declare const WORKER_DATA_SOURCE: string;

/** All that it takes to start one child. */
export interface Launch {
  readonly flags: readonly string[];
  readonly env: NodeJS.Dict<string>;
  /** Where Node starts, and so where it looks for preloaded modules. */
  readonly startIn: string | undefined;
  readonly script: string;
}

/** Undefined if it has been removed. */
function workingDirectory(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}

/** The owner's flags name modules relative to this, whatever `chdir` has done since. */
const firstDirectory = workingDirectory();

function directoriesFor({ cwd, execArgv }: ChildProcessesOptions): Pick<Launch, 'startIn'> & Pick<ChildSetup, 'cwd'> {
  const current = workingDirectory();
  const wanted = cwd === undefined ? current : resolve(typeof cwd === 'string' ? cwd : fileURLToPath(cwd));
  if (cwd !== undefined && !statSync(wanted!, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`The cwd of childProcesses() is not a directory: ${wanted}`);
  const goesBack = execArgv === undefined && firstDirectory !== current && existsSync(firstDirectory ?? '');
  const startIn = goesBack ? firstDirectory : undefined;
  return { startIn, cwd: wanted === (startIn ?? current) ? undefined : wanted };
}

function workerDataScript(workerData: unknown): string {
  if (workerData === undefined) return '';
  try {
    return `${WORKER_DATA_SOURCE}("${Buffer.from(serializeValue(workerData)).toString('base64')}");`;
  } catch (cause) {
    throw new Error(`workerData cannot be sent to another process: ${(cause as Error).message}`, { cause });
  }
}

/** What a child itself needs, where this version of Node has the flag. Without it, it would only exit with code 1. */
const CHILD_PERMISSIONS = {
  '--allow-worker': 'a thread in each child watches for the end of its owner',
  '--allow-net': 'Node counts the pipes to the owner as sockets',
};

function checkPermissions(childFlags: string): void {
  const missing = process.permission?.has('child') === false ? ['--allow-child-process'] : [];
  if (/--(experimental-)?permission(?![\w-])/.test(childFlags)) {
    for (const [flag, reason] of Object.entries(CHILD_PERMISSIONS))
      if (process.allowedNodeEnvironmentFlags.has(flag) && !childFlags.includes(flag))
        missing.push(`${flag} (${reason})`);
  }
  if (missing.length > 0)
    throw new Error(`Under Node's permission model, childProcesses() needs ${missing.join(' and ')}`);
}

/** Throws, with the reason, if no child can start. */
export function planLaunch(request: ThreadRequest, options: ChildProcessesOptions): Launch {
  const { argv, env: given = process.env } = threadSettings(options, request);
  const env: NodeJS.Dict<string> = {};
  // Inherited properties count, as they do for `spawn`.
  for (const name in given) env[name] = given[name];
  Object.assign(env, envToRunAsNode());
  env.NODE_OPTIONS &&= nodeOptionsFor(options, env.NODE_OPTIONS);
  const flags = flagsFor(options, env.NODE_OPTIONS);
  checkPermissions([...flags, env.NODE_OPTIONS].join(' '));
  const { startIn, cwd } = directoriesFor(options);
  const setup: ChildSetup = { depth: depthOfChild(), argv, cwd };
  const script = `${workerDataScript(options.workerData)}${CHILD_SOURCE}(${request.source}, ${JSON.stringify(setup)});`;
  return { flags, env, startIn, script };
}
