import type { Options } from 'tsup';
import { application } from '../../tsup.base.js';

export default [
  // Unbundled, so that `new URL('./file.js', import.meta.url)` finds a task module. The maps are for thread dumps.
  { ...application, entry: ['src/**/*.ts'], bundle: false, sourcemap: true, clean: ['!page/**'] },
  // The page, with its font inside, so that it loads nothing from the network.
  {
    ...application,
    entry: ['page/main.ts', 'page/index.html'],
    outDir: 'dist/page',
    platform: 'browser',
    target: 'es2022',
    loader: { '.html': 'copy', '.woff2': 'dataurl' },
  },
] satisfies Options[];
