import { dirname, relative, sep } from 'node:path';
import type { Plugin } from 'esbuild';
import type { LoaderContext } from 'webpack';
import { embed } from './embed.js';
import { rewrite } from './rewrite.js';

export interface LoaderOptions {
  bundler: 'turbopack' | 'webpack';
  /** Packages that stay out of the bundle. */
  external: string[];
}

type Context = LoaderContext<LoaderOptions>;

const EXTERNAL = 'external';

/** A `data:` URL cannot import a package, so each external one is loaded by `require`, and added to `used`. */
function requireExternals(names: readonly string[], used: Set<string>): Plugin {
  return {
    name: EXTERNAL,
    setup(build) {
      // Next provides this marker whether or not it is installed. On the server it does nothing.
      build.onResolve({ filter: /^server-only$/ }, () => ({ external: true, sideEffects: false }));
      build.onResolve({ filter: /^[^./]/ }, ({ path, namespace }) => {
        if (!names.some((name) => path === name || path.startsWith(`${name}/`))) return undefined;
        used.add(path);
        return namespace === EXTERNAL ? { external: true } : { path, namespace: EXTERNAL };
      });
      build.onLoad({ filter: /./, namespace: EXTERNAL }, ({ path }) => ({
        contents: `module.exports = require(${JSON.stringify(path)});`,
      }));
    },
  };
}

/** An expression for a place in the deployed application. On webpack, `import.meta.url` is a path of the build's machine. */
function baseOf(context: Context, file: string): string {
  if (context.getOptions().bundler === 'webpack') return 'String(__webpack_base_uri__)';
  const path = relative(dirname(context.resourcePath), file).split(sep).map(encodeURIComponent).join('/');
  // Turbopack would take `new URL` for an asset.
  return `Reflect.construct(URL, [${JSON.stringify(path)}, import.meta.url])`;
}

async function urlOf(context: Context, file: string): Promise<string> {
  const isProduction = process.env.NODE_ENV === 'production';
  const used = new Set<string>();
  const url = await embed(file, {
    base: baseOf(context, file),
    watch: (input) => context.addDependency(input),
    options: {
      plugins: [requireExternals(context.getOptions().external, used)],
      jsx: 'automatic',
      minify: isProduction,
      // An error's class is often known by its name.
      keepNames: true,
      sourcemap: !isProduction && 'inline',
    },
  });
  // These are never called. They tell Next which packages to copy into a standalone build.
  const traced = [...used].sort().map((path) => `() => require(${JSON.stringify(path)})`);
  return `Object.assign(${url}, { packages: [${traced}] })`;
}

/** One loader for both of Next's bundlers, so that a task module is built alike on each. */
export default function load(this: Context, source: string, inputMap?: string): void {
  const done = this.async();
  rewrite(source, this.resourcePath, (file) => urlOf(this, file)).then(
    (result) => done(null, result?.code ?? source, result ? JSON.parse(result.map.toString()) : inputMap),
    done,
  );
}
