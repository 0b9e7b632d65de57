// TypeScript in a CommonJS project is compiled by a hook on `require`, which `import()` passes by. A thread inherits a hook
// that `node -r` has loaded. It inherits none from the ts-node command or from Jest, so for those the owner adds a note to
// the module's URL, and the thread registers a hook itself.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IS_NODE } from './runtime.js';

const NOTE = '#require-hook=';
const TYPESCRIPT = /\.(c?ts|tsx)$/;

interface Note {
  /** Modules that each register a hook. The first that is installed is used. */
  readonly hooks: readonly ('tsx/cjs' | 'ts-node')[];
  /** A file from which to look for them, if not the module. */
  readonly from?: string | undefined;
  /** For ts-node: its tsconfig.json. */
  readonly project?: string | undefined;
}

/** Loaded only when needed, to keep it out of most threads' start. */
export const createRequire = (from: string): NodeJS.Require =>
  process.getBuiltinModule('node:module').createRequire(from);

export const isUnderJest = (): boolean => process.env.JEST_WORKER_ID !== undefined;

function ownersNote(): Note | undefined {
  const tsNode = Reflect.get(process, Symbol.for('ts-node.register.instance'));
  if (tsNode !== undefined) {
    // The command, which may be installed anywhere, puts its own script there.
    const from = process.execArgv.find((argument) => /[\\/]ts-node[\\/]dist[\\/]/.test(argument));
    return { hooks: ['ts-node'], from, project: tsNode.options.project };
  }
  return isUnderJest() ? { hooks: ['tsx/cjs', 'ts-node'] } : undefined;
}

/** On the owner's side: the URL to give to threads. */
export function withHookNote(url: string): string {
  const note = IS_NODE && url.startsWith('file:') && TYPESCRIPT.test(url) ? ownersNote() : undefined;
  return note === undefined ? url : url + NOTE + encodeURIComponent(JSON.stringify(note));
}

function isInCommonJsPackage(path: string): boolean {
  for (let folder = dirname(path), last = ''; folder !== last; last = folder, folder = dirname(folder)) {
    const manifest = join(folder, 'package.json');
    if (process.permission?.has('fs.read', manifest) === false) break;
    if (existsSync(manifest)) return JSON.parse(readFileSync(manifest, 'utf8').trimStart()).type !== 'module';
  }
  return true;
}

function register({ hooks, from, project }: Note, url: string): void {
  const require = createRequire(from ?? url);
  const hook = hooks.find((name) => {
    try {
      return require.resolve(name);
    } catch {
      return false;
    }
  });
  // Checking types again in each thread would add seconds to its start.
  if (hook === 'ts-node')
    require(hook).register({ project, transpileOnly: true, projectSearchDir: dirname(fileURLToPath(url)) });
  else if (hook !== undefined) require(hook);
}

/** On the thread's side: the module's own URL, and whether it must be loaded by `require`. */
export function prepareHook(noted: string): { url: string; needsRequire: boolean } {
  const [url, note] = noted.split(NOTE) as [string, string?];
  // Bun and Deno compile TypeScript themselves.
  if (!url.startsWith('file:') || !TYPESCRIPT.test(url) || !IS_NODE) return { url, needsRequire: false };
  const path = fileURLToPath(url);
  if (extname(path) !== '.cts' && !isInCommonJsPackage(path)) return { url, needsRequire: false };
  const hasHook = (): boolean => extname(path) in createRequire(url).extensions;
  if (note !== undefined && !hasHook()) register(JSON.parse(decodeURIComponent(note)), url);
  return { url, needsRequire: hasHook() };
}
