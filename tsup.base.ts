import type { Options } from 'tsup';

/** What every published package builds: ESM and CommonJS entries, each with its types. */
export const library: Options = {
  entry: ['src/index.ts'],
  format: ['esm', 'cjs'],
  target: 'node20',
  dts: true,
  clean: true,
  removeNodeProtocol: false,
};

/** What the apps build: ESM only, with no types. */
export const application: Options = { ...library, format: ['esm'], dts: false };
