import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { invalidOption } from '../options.js';

const TYPESCRIPT = /\.([cm]?)tsx?$/;
const JAVASCRIPT = /\.([cm]?)js$/;

/** Under the permission model `existsSync` may throw. A thread that cannot read the module names the flag instead. */
const isThere = (file: string): boolean => process.permission?.has('fs.read', file) !== false && existsSync(file);

function callerPath(caller: string | URL): string {
  if (typeof caller === 'string' && isAbsolute(caller)) return caller;
  if (String(caller).startsWith('file:')) return fileURLToPath(String(caller));
  throw invalidOption("taskModule's second argument", caller, 'import.meta.url, or __filename in CommonJS');
}

/**
 * Names a task module, or a plugin's thread module, in a way that survives compiling and bundling. `path` is relative to
 * `caller`, which is the calling file's `import.meta.url` or `__filename`.
 *
 * A compiled caller gets the compiled file, and a TypeScript caller gets the source, whichever extension is written.
 * In a bundle, `@threadwright/unplugin` builds the module and replaces this call, so `path` must then be a literal.
 */
export function taskModule(path: string, caller: string | URL): URL {
  if (typeof path !== 'string' || path === '')
    throw invalidOption("taskModule's first argument", path, "a path, such as './tasks.ts'");
  const from = callerPath(caller);
  const written = resolve(dirname(from), path);
  const compiled = written.replace(TYPESCRIPT, '.$1js');
  const sources = ['.$1ts', '.$1tsx'].map((extension) => written.replace(JAVASCRIPT, extension));
  const candidates = TYPESCRIPT.test(from) ? [...sources, compiled] : [compiled, ...sources];
  return pathToFileURL(candidates.find(isThere) ?? written);
}
