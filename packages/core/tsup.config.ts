import { buildSync } from 'esbuild';
import { library } from '../../tsup.base.js';

/** Bundles what runs inside a thread into one expression, a function of the thread's `OwnerConnection`. */
function bundleThreadSource(): string {
  const { outputFiles } = buildSync({
    entryPoints: ['src/worker/main.ts'],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'iife',
    globalName: 'thread',
    target: 'node20',
    minifyWhitespace: true,
    minifySyntax: true,
  });
  // The bundle requires only Node's own modules. The last line names it in stack traces.
  return `(function (connection) { "use strict"; const require = process.getBuiltinModule; ${outputFiles[0]!.text} thread.main(connection); }
//# sourceURL=threadwright:thread
)`;
}

export default { ...library, define: { THREAD_SOURCE: JSON.stringify(bundleThreadSource()) } };
