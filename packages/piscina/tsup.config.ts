import { library } from '../../tsup.base.js';

// `import` and `require` must give the same class, so the code is CommonJS only, and `entries` has a face for each.
export default [
  {
    ...library,
    clean: false,
    entry: ['src/piscina.ts'],
    format: ['cjs'],
    publicDir: 'entries',
    noExternal: ['@threadwright/queues'],
  },
  { ...library, clean: false, entry: ['src/thread.ts'], format: ['esm'], dts: { entry: 'src/piscina.ts' } },
];
