import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { IF_BUNDLED } from './bundle-advice.js';
import { createRequire, prepareHook } from './require-hooks.js';

/** The value of `--import` in `node --import tsx`, and the URL that the `tsx` command puts there. */
const TSX_FLAG = /--import[= ]"?(tsx(?:\/esm)?|file:\S+\/tsx\/dist\/(?:loader|esm\/index)\.mjs)(?![^\s"])/;

const USE_TSX = 'start Node with --import tsx (under Jest, it is enough to install tsx)';

let importModule = (url: string): Promise<object> => import(url);

export function importThrough(replacement: typeof importModule): void {
  importModule = replacement;
}

/** Before Node 22.22, tsx registers itself on the main thread alone, though a worker inherits the flag. */
async function registerTsxIfAskedFor(): Promise<void> {
  const specifier = TSX_FLAG.exec(`${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`)?.[1];
  if (specifier === undefined) return;
  const require = createRequire(specifier.startsWith('file:') ? specifier : join(process.cwd(), 'any.js'));
  const manifest = pathToFileURL(require.resolve('tsx/package.json'));
  try {
    // Node refuses JSON with no import attribute, and tsx allows it.
    await importModule(manifest.href);
  } catch {
    // The CommonJS build of this API cannot find its own hooks.
    const api = new URL(require('tsx/package.json').exports['./esm/api'].import.default, manifest);
    ((await importModule(api.href)) as { register(): void }).register();
  }
}

let tsxRegistered: Promise<void> | undefined;

/** Undefined for an ES module. */
function commonJsModule(url: string): NodeJS.Module | undefined {
  const require = createRequire(url);
  const path = fileURLToPath(url);
  try {
    // tsx takes a `.js` name for the `.ts` file.
    return require.cache[require.resolve(existsSync(path) ? path : path.replace(/js$/, 'ts'))];
  } catch {
    // Only a hook for `import` knows this path.
    return undefined;
  }
}

/** Node prints the position of a syntax error in an ES module only if nothing catches it. */
function locateSyntaxError(error: unknown, url: string): unknown {
  if (error instanceof SyntaxError && error.stack?.startsWith('SyntaxError')) {
    error.stack += `\n    while loading ${fileURLToPath(url)} (run that file with node to see the line)`;
  }
  return error;
}

/**
 * Node names the importer of a missing module, which is the thread's own script, and the module of a fault. Either may be
 * a `data:` URL, which holds its whole text.
 */
function dropDataUrls(error: unknown): void {
  if (!(error instanceof Error)) return;
  for (const key of ['stack', 'message'] as const) {
    const text = error[key]?.replace(/ imported from data:\S+/, '').replace(/(data:[\w/]+[;,])\S{200,}/g, '$1...');
    if (text !== error[key]) Reflect.set(error, key, text);
  }
}

/** Loads a task module or a plugin's thread module, and returns the object that holds its functions. */
export async function loadModule(noted: string): Promise<object> {
  const isFile = noted.startsWith('file:');
  if (isFile) tsxRegistered ??= registerTsxIfAskedFor();
  await tsxRegistered;
  const { url, needsRequire } = prepareHook(noted);
  if (needsRequire) return Object(createRequire(url)(fileURLToPath(url)));
  const namespace: object = await importModule(url).catch((error) => {
    dropDataUrls(error);
    throw isFile ? locateSyntaxError(error, url) : error;
  });
  // `import()` finds a CommonJS module's names by reading its text, and misses some.
  const commonJs = isFile && 'default' in namespace ? commonJsModule(url) : undefined;
  return commonJs === undefined ? namespace : Object(commonJs.exports);
}

function adviceForMissingFile(path: string): string {
  const meant = [path.replace(/js$/, 'ts'), `${path}.ts`, `${path}.js`].find((other) => existsSync(other));
  return meant === undefined
    ? `Check the path. ${IF_BUNDLED}`
    : `Node takes a file's name as it is written. Write ${basename(meant)}, or ${USE_TSX}.`;
}

/** What the user can do about a module that did not load, where the error does not say. */
export function adviceFor(error: unknown): string | undefined {
  const { code, url, message, permission, resource } = Object(error) as Record<string, unknown>;
  switch (code) {
    case 'ERR_ACCESS_DENIED':
      return permission === 'FileSystemRead' ? `Node's permission model needs --allow-fs-read=${resource}` : undefined;
    case 'ERR_UNKNOWN_FILE_EXTENSION':
      return `Compile the file to JavaScript, or ${USE_TSX}. From 22.18, Node runs plain TypeScript by itself. ${IF_BUNDLED}`;
    case 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX':
      return `Node only strips types. Compile the file to JavaScript, or ${USE_TSX}. ${IF_BUNDLED}`;
    case 'ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING':
      return 'A package must ship its task module as JavaScript.';
    case 'ERR_UNSUPPORTED_DIR_IMPORT':
      return 'Name the file itself, such as index.js, and not its folder.';
    case 'ERR_MODULE_NOT_FOUND':
      // Deno gives a syntax error this code too.
      if (String(message).includes('SyntaxError: ')) return undefined;
      return typeof url === 'string' && url.startsWith('file:')
        ? adviceForMissingFile(fileURLToPath(url))
        : `Install the package where the task module can find it. ${IF_BUNDLED}`;
    case 'MODULE_NOT_FOUND':
    case 'ERR_UNKNOWN_MODULE_FORMAT':
      return IF_BUNDLED;
    default:
      return typeof message === 'string' && message.includes('does not provide an export named')
        ? 'If that name is a TypeScript type, bring it in with `import type`.'
        : undefined;
  }
}
