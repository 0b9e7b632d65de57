import { bundleFunction, library } from '../../tsup.base.js';

export default {
  ...library,
  entry: ['src/index.ts', 'src/thread.ts'],
  define: { THREAD_SOURCE: JSON.stringify(bundleFunction('src/worker/main.ts', 'threadwright:thread')) },
};
