import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/** Loads a task module or a plugin's thread module, and returns the object that holds its functions. */
export async function loadModule(url: string): Promise<object> {
  const namespace: object = await import(url);
  if (!url.startsWith('file:')) return namespace;
  // `import()` finds a CommonJS module's names by reading its text, and misses some.
  const require = createRequire(url);
  const commonJs = require.cache[require.resolve(fileURLToPath(url))];
  return commonJs === undefined ? namespace : Object(commonJs.exports);
}

/** What the user can do about a module that did not load, where the error does not say. */
export function adviceFor(error: unknown): string | undefined {
  switch ((error as { code?: unknown } | undefined)?.code) {
    case 'ERR_UNKNOWN_FILE_EXTENSION':
      return 'Node cannot load this kind of file. Point `tasks` at compiled JavaScript, or use Node 22.18 or later for TypeScript.';
    case 'ERR_MODULE_NOT_FOUND':
      return 'Check the path. In a bundled application, build the task module as an entry of its own.';
    default:
      return undefined;
  }
}
