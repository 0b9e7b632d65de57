import { bundleFunction, getBuiltIns, keepConstants, library } from '../../tsup.base.js';

export default {
  ...library,
  entry: ['src/index.ts', 'src/thread.ts', 'src/testing.ts'],
  // A chunk that two entries shared would be one more file for every application to load.
  splitting: false,
  // Resolving and loading a second package would add a fifth to the time of an import.
  noExternal: ['@threadwright/queues'],
  plugins: [keepConstants, getBuiltIns],
  define: {
    THREAD_SOURCE: JSON.stringify(bundleFunction('src/worker/main.ts', 'threadwright:thread')),
    DENO_SOURCE: JSON.stringify(bundleFunction('src/platform/deno/thread-side.ts', 'threadwright:deno')),
  },
};
