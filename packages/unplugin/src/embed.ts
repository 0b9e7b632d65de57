// Where a plugin can add no entry (Turbopack, and Vite's development server), esbuild builds the task module, and the
// result stands in the calling file as a `data:` URL. An asset would not do: Next serves a page's assets to the public.

import { basename } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { faultyInputsOf, inputsOf } from './esbuild-inputs.js';

export interface Embedding {
  /** An expression for a file URL, which stands in for the module's own. Its `require` finds packages from there. */
  readonly base: string;
  readonly options: BuildOptions;
  watch(file: string): void;
}

/** Follows the declaration of `__base`. */
const PRELUDE = `
const require = process.getBuiltinModule('node:module').createRequire(__base);
const __baseFile = process.getBuiltinModule('node:url').fileURLToPath(__base);
const __baseFolder = process.getBuiltinModule('node:path').dirname(__baseFile);`.replaceAll('\n', '');

const OWN_LOCATION = {
  'import.meta.url': '__base',
  'import.meta.filename': '__baseFile',
  'import.meta.dirname': '__baseFolder',
  __filename: '__baseFile',
  __dirname: '__baseFolder',
};

/** Builds `file` with all that it imports, and gives an expression for the URL that holds the result. */
export async function embed(file: string, { base, options, watch }: Embedding): Promise<string> {
  const absWorkingDir = process.cwd();
  const { outputFiles, metafile } = await build({
    ...options,
    absWorkingDir,
    entryPoints: [file],
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    banner: { js: PRELUDE },
    // Otherwise each line of a stack trace would hold the whole URL.
    footer: { js: `//# sourceURL=${encodeURIComponent(basename(file))}` },
    define: { ...OWN_LOCATION, ...options.define },
    logLevel: 'silent',
    metafile: true,
    write: false,
  }).catch((error) => {
    for (const input of [file, ...faultyInputsOf(error, absWorkingDir)]) watch(input);
    throw error;
  });
  for (const input of inputsOf(metafile, absWorkingDir)) watch(input);
  const code = JSON.stringify(`;${outputFiles[0]!.text}`);
  const source = `"const __base = " + JSON.stringify(${base}) + ${code}`;
  return `new URL("data:text/javascript;base64," + Buffer.from(${source}).toString("base64"))`;
}
