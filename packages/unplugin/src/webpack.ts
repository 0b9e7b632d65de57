import { relative } from 'node:path';
import { promisify } from 'node:util';
import { createWebpackPlugin } from 'unplugin';
import type { Compilation, Compiler, LoaderContext } from 'webpack';
import { MAY_CALL, outputName, PLUGIN_NAME, rewrite, SCRIPT } from './rewrite.js';

/** A module's `buildInfo` lists the files that it names, since webpack caches that and does not run loaders again. */
const NAMED_FILES = 'threadwrightTaskModules';

function entryFor({ context, options }: Compiler, file: string): { name: string; filename: string } {
  const name = outputName(file, relative(context, file));
  return { name, filename: `${name}.${options.output.module ? 'mjs' : 'cjs'}` };
}

async function addEntries(compilation: Compilation, type: string): Promise<void> {
  const { compiler } = compilation;
  const addEntry = promisify(compilation.addEntry.bind(compilation));
  const added = new Set<string>();
  // The loop also reaches the modules that a new entry brings in, which may name task modules themselves.
  for (const module of compilation.modules) {
    for (const file of (module.buildInfo?.[NAMED_FILES] ?? []) as string[]) {
      if (added.has(file)) continue;
      added.add(file);
      const entry = entryFor(compiler, file);
      // In a request, "#" would begin a fragment.
      const dependency = compiler.webpack.EntryPlugin.createDependency(file.replaceAll('#', '\0#'), entry);
      await addEntry(compiler.context, dependency, { ...entry, library: { type } });
    }
  }
}

/** Makes each module that `taskModule()` names an entry of the webpack build. */
const threadwright: () => { apply(compiler: object): void } = createWebpackPlugin<undefined, false>(() => ({
  name: PLUGIN_NAME,
  // Some loaders read the file themselves, and would drop an earlier change.
  enforce: 'post',
  webpack(compiler) {
    // The defaults of the options are in place only by then.
    compiler.hooks.afterPlugins.tap(PLUGIN_NAME, () => {
      const type = compiler.options.output.module ? 'module' : 'commonjs2';
      new compiler.webpack.library.EnableLibraryPlugin(type).apply(compiler);
      compiler.hooks.finishMake.tapPromise(PLUGIN_NAME, (compilation) => addEntries(compilation, type));
    });
  },
  transform: {
    filter: { id: SCRIPT, code: MAY_CALL },
    handler(code, id) {
      const { compiler, loaderContext } = this.getNativeBuildContext!() as {
        compiler: Compiler;
        loaderContext: LoaderContext<unknown>;
      };
      const files: string[] = [];
      return rewrite(code, id, (file) => {
        files.push(file);
        loaderContext._module!.buildInfo![NAMED_FILES] = files;
        // The base is the output folder, wherever that is deployed, and has no public path.
        return `new URL(${JSON.stringify(entryFor(compiler, file).filename)}, __webpack_base_uri__)`;
      });
    },
  },
}));

export default threadwright;
