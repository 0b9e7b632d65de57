import { buildSync, transformSync } from 'esbuild';
import type { Options } from 'tsup';

type BuildPlugin = NonNullable<Options['plugins']>[number];

/** What every published package builds: ESM and CommonJS entries, each with its types. */
export const library: Options = {
  entry: ['src/index.ts'],
  format: ['esm', 'cjs'],
  target: 'node20',
  dts: true,
  clean: true,
  removeNodeProtocol: false,
  // `createRequire` takes either. tsup's own shims would throw in a user's CommonJS bundle of the ES module.
  esbuildOptions(options, { format }) {
    if (format === 'cjs') options.define = { ...options.define, 'import.meta.url': '__filename' };
  },
};

/** What the apps build: ESM only, with no types. */
export const application: Options = { ...library, format: ['esm'], dts: false };

/**
 * esbuild declares everything at the top of a bundle with `var`, so V8 must load and check each constant, function and
 * class where it is used. This makes `const` again all that is never assigned to, which is worth 6% on tiny tasks.
 */
export const keepConstants: BuildPlugin = {
  name: 'keep-constants',
  renderChunk(code) {
    const withConstants = (variables: readonly string[]): string =>
      code.replace(/^var (\w+) =/gm, (declaration, name) =>
        variables.includes(name) ? declaration : `const ${name} =`,
      );
    const { warnings } = transformSync(withConstants([]), { logLimit: 0 });
    const assignments = warnings.filter(({ id }) => id === 'assign-to-constant');
    return { code: withConstants(assignments.map(({ location: at }) => at!.lineText.substr(at!.column, at!.length))) };
  },
};

/** An `import` of one of Node's modules runs its lazy getters, which load more modules: 1.6 ms of a cold start for core. */
export const getBuiltIns: BuildPlugin = {
  name: 'get-built-ins',
  renderChunk: (code) => ({
    code: code.replace(
      /^import (\{[^}]*\}|\w+) from ("node:\w+");/gm,
      (_, names, module) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${module});`,
    ),
  }),
};

/**
 * Bundles `entry` into JavaScript for one expression, its exported function `main`, for code that must run with no file
 * of its own. It may import only Node's modules. `name` is what stack traces call it.
 */
export function bundleFunction(entry: string, name: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'iife',
    globalName: 'entry',
    target: 'node20',
    minify: true,
  });
  return `(function () { "use strict"; const require = process.getBuiltinModule; ${outputFiles[0]!.text} return entry.main(...arguments); }
//# sourceURL=${name}
)`;
}
