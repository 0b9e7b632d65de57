import { createRequire } from 'node:module';
import type { LoaderOptions } from './next-loader.js';
import { MAY_CALL, SCRIPT } from './rewrite.js';

/** The parts of Next's configuration that are added to. */
interface NextConfig {
  serverExternalPackages?: string[];
  turbopack?: { rules?: Record<string, unknown> };
  webpack?(config: WebpackConfig, context: { nextRuntime?: string }): WebpackConfig;
}

interface WebpackConfig {
  module: { rules: unknown[] };
}

/** Native addons, which cannot be bundled: that of the local store, and the one that comes with Next. */
const NATIVE_PACKAGES = ['lmdb', 'sharp'];
const SCRIPT_GLOB = '*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}';

/** Wraps Next's configuration, so that each module that `taskModule()` names is built, on Turbopack and on webpack. */
export default function withThreadwright<Config extends object>(nextConfig: Config = {} as Config): Config {
  if (typeof nextConfig !== 'object' || nextConfig === null || 'then' in nextConfig)
    throw new TypeError(
      'withThreadwright() takes an object. In a configuration that is a function, wrap what it returns',
    );
  const { serverExternalPackages = [], turbopack, webpack } = nextConfig as NextConfig;
  const external = [...new Set([...serverExternalPackages, ...NATIVE_PACKAGES])];
  const loader = createRequire(import.meta.url).resolve('./next-loader.js');
  const use = (bundler: LoaderOptions['bundler']) => [{ loader, options: { bundler, external } }];
  const rule = { condition: { all: ['node', { content: MAY_CALL }] }, loaders: use('turbopack') };
  const additions: NextConfig = {
    serverExternalPackages: external,
    turbopack: {
      ...turbopack,
      rules: { ...turbopack?.rules, [SCRIPT_GLOB]: [rule, turbopack?.rules?.[SCRIPT_GLOB] ?? []].flat() },
    },
    webpack(config, context) {
      if (context.nextRuntime === 'nodejs')
        config.module.rules.push({ test: SCRIPT, enforce: 'pre', use: use('webpack') });
      return webpack ? webpack(config, context) : config;
    },
  };
  return { ...nextConfig, ...additions };
}
