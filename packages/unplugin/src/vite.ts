import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import type { PluginContext } from 'rollup';
import { createVitePlugin } from 'unplugin';
import type { ResolvedConfig } from 'vite';
import { embed } from './embed.js';
import { MAY_CALL, PLUGIN_NAME, rewrite } from './rewrite.js';
import { Entries } from './rollup-entries.js';

/** Applies Vite's aliases. Installed packages stay where they are, and Node loads them. */
function resolveByVite(context: PluginContext): Plugin {
  return {
    name: 'resolve-by-vite',
    setup(build) {
      build.onResolve({ filter: /./ }, async ({ path, importer, kind }) => {
        const id = kind === 'entry-point' ? undefined : (await context.resolve(path, importer))?.id;
        if (id === undefined || !isAbsolute(id)) return undefined;
        if (!id.includes('/node_modules/')) return { path: id };
        return { path: kind === 'require-call' ? id : pathToFileURL(id).href, external: true };
      });
    },
  };
}

function embedForDevelopment(context: PluginContext, config: ResolvedConfig, file: string): Promise<string> {
  return embed(file, {
    base: JSON.stringify(pathToFileURL(file)),
    watch: (input) => context.addWatchFile(input),
    options: {
      sourcemap: 'inline',
      define: { 'import.meta.env': JSON.stringify({ ...config.env, SSR: true }) },
      plugins: [resolveByVite(context)],
    },
  });
}

/** Makes each module that `taskModule()` names an entry of the Vite build. Also serves `vite dev` and Vitest. */
const threadwright = createVitePlugin<undefined, false>(() => {
  const entries = new Entries();
  let config: ResolvedConfig;
  return {
    name: PLUGIN_NAME,
    // By then, the components of any framework are JavaScript.
    enforce: 'post',
    vite: {
      resolveFileUrl: entries.resolveFileUrl as never,
      configResolved(resolved) {
        config = resolved;
      },
    },
    transform: {
      filter: { code: MAY_CALL },
      handler(code, id) {
        const context = this as unknown as PluginContext;
        return rewrite(code, id, (file) =>
          config.command === 'build' ? entries.add(context, file) : embedForDevelopment(context, config, file),
        );
      },
    },
  };
}) as () => { name: string };

export default threadwright;
