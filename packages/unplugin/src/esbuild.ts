import { writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, relative, resolve } from 'node:path';
import type { BuildOptions, BuildResult, Loader, OutputFile, Plugin, PluginBuild } from 'esbuild';
import { createEsbuildPlugin } from 'unplugin';
import { faultyInputsOf, inputsOf } from './esbuild-inputs.js';
import { MAY_CALL, outputName, ownUrl, PLUGIN_NAME, rewrite, SCRIPT } from './rewrite.js';

// esbuild takes no new entries once it has started. So each task module gets a build of its own, with the same options,
// and joins the outer build through the `file` loader, which names it and gives its path from the chunk that uses it.

const NAMESPACE = 'threadwright-task';

const rootOf = (options: BuildOptions): string => options.absWorkingDir ?? process.cwd();

/** The `onEnd` of a plugin may start the application or report the build, so it is left to the outer build. */
function withoutOnEnd({ name, setup }: Plugin): Plugin {
  return { name, setup: (build) => setup({ ...build, onEnd() {} }) };
}

function buildTaskModule({ esbuild, initialOptions: options }: PluginBuild, file: string, outer: readonly string[]) {
  const { stdin, outfile, outExtension, globalName, plugins = [], ...inherited } = options;
  return esbuild.build({
    ...inherited,
    entryPoints: [file],
    entryNames: 'task',
    assetNames: '[name]-[hash]',
    outdir: options.outdir ?? dirname(outfile ?? '.'),
    splitting: false,
    sourcemap: Boolean(options.sourcemap) && 'inline',
    plugins: plugins.map((other) => (other.name === PLUGIN_NAME ? plugin([...outer, file]) : withoutOnEnd(other))),
    logLevel: 'silent',
    metafile: true,
    write: false,
  });
}

/** Puts the assets of each task module, such as a `.wasm` file or a task module of its own, in the same folder as it. */
async function addAssets(options: BuildOptions, result: BuildResult, assets: Map<string, OutputFile[]>): Promise<void> {
  for (const [output, { inputs }] of Object.entries(result.metafile?.outputs ?? {})) {
    const [input = '', ...others] = Object.keys(inputs);
    for (const asset of (others.length === 0 && assets.get(input)) || []) {
      const path = join(dirname(resolve(rootOf(options), output)), basename(asset.path));
      if (options.write === false) result.outputFiles!.push({ ...asset, path, text: asset.text });
      else await writeFile(path, asset.contents);
    }
  }
}

/** `building` has the task modules whose builds this one is part of, the innermost last. */
function setUp(build: PluginBuild, building: readonly string[]): void {
  const options = build.initialOptions;
  const assets = new Map<string, OutputFile[]>();
  options.metafile = true;
  build.onResolve({ filter: new RegExp(`^${NAMESPACE}:`) }, ({ path }) => {
    const file = path.slice(NAMESPACE.length + 1);
    const name = `${outputName(file, relative(rootOf(options), file))}.${options.format === 'esm' ? 'mjs' : 'cjs'}`;
    return { path: name, namespace: NAMESPACE, pluginData: file };
  });
  build.onLoad({ filter: /./, namespace: NAMESPACE }, async ({ path, pluginData: file }) => {
    try {
      const { outputFiles, metafile, warnings } = await buildTaskModule(build, file, building);
      const code = outputFiles.find((output) => basename(output.path) === 'task.js')!;
      assets.set(
        `${NAMESPACE}:${path}`,
        outputFiles.filter((output) => output !== code),
      );
      return { contents: code.contents, loader: 'file', warnings, watchFiles: inputsOf(metafile, rootOf(options)) };
    } catch (error) {
      const { errors } = error as Partial<BuildResult>;
      if (errors === undefined) throw error;
      return { errors, watchFiles: [file, ...faultyInputsOf(error, rootOf(options))] };
    }
  });
  build.onEnd((result) => addAssets(options, result, assets));
}

function urlOf(options: BuildOptions, file: string, building: readonly string[]): string {
  if (!options.bundle)
    throw new Error('The plugin is for builds with `bundle: true`. In others, taskModule() needs none');
  if (options.publicPath) throw new Error('With `publicPath`, esbuild cannot name the file of a task module');
  const own = ownUrl(options.format === 'esm');
  if (file === building.at(-1)) return `new URL(${own})`;
  if (building.includes(file))
    throw new Error(`esbuild cannot build task modules that name each other: ${[...building, file].join(' -> ')}`);
  // To esbuild, an asset named .mjs is an ES module.
  const path = `require(${JSON.stringify(`${NAMESPACE}:${file}`)})${options.format === 'esm' ? '.default' : ''}`;
  return `new URL(${path}, ${own})`;
}

function plugin(building: readonly string[]): Plugin {
  return createEsbuildPlugin<undefined, false>(() => {
    let options: BuildOptions;
    return {
      name: PLUGIN_NAME,
      esbuild: {
        onLoadFilter: SCRIPT,
        loader: (_code, id) => options.loader?.[extname(id)] ?? (extname(id).replace(/^\.[cm]?/, '') as Loader),
        setup(build) {
          options = build.initialOptions;
          setUp(build, building);
        },
      },
      transform: {
        filter: { code: MAY_CALL },
        handler: (code, id) => rewrite(code, id, (file) => urlOf(options, file, building)),
      },
    };
  })();
}

/** Builds each module that `taskModule()` names, with the options and plugins of the esbuild build. */
export default function threadwright(): { name: string; setup(build: object): void | Promise<void> } {
  return plugin([]);
}
