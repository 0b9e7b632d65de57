import { library } from '../../tsup.base.js';

export default {
  ...library,
  entry: { index: 'src/index.ts', thread: 'src/local/thread.ts', verify: 'src/local/verify.ts' },
  dts: { entry: 'src/index.ts' },
  esbuildOptions(options, context) {
    library.esbuildOptions!(options, context);
    // Jest refuses `import()` in CommonJS, so there LMDB is loaded by `require`.
    if (context.format === 'cjs') options.supported = { ...options.supported, 'dynamic-import': false };
  },
} satisfies typeof library;
