import { pathToFileURL } from 'node:url';

export type Handler = (input: unknown) => unknown;

const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);

/** An export may be a promise of the function. A CommonJS module's default export is all of its exports. */
async function exportOf(exports: Record<string, unknown>, name: string): Promise<Handler | undefined> {
  const isEsModule = exports.__esModule || Object(exports)[Symbol.toStringTag] === 'Module';
  const found = await (name === 'default' && !isEsModule ? exports : exports[name]);
  return typeof found === 'function' ? (found as Handler) : undefined;
}

/** Finds a function as piscina does: with `require`, which knows its hooks and needs no extension, and then `import`. */
export async function loadHandler(filename: string, name: string): Promise<Handler | undefined> {
  let required: Handler | undefined;
  try {
    // A relative path is from the working directory, which is where `import` looks below.
    if (!filename.startsWith('.')) required = await exportOf(require(filename), name);
  } catch {
    // It may be a module that only `import` can load. If it is at fault, that fails too, and says why.
  }
  return required ?? exportOf(await import(pathToFileURL(filename).href), name);
}
