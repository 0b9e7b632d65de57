import { bundleFunction, library } from '../../tsup.base.js';

export default {
  ...library,
  define: { THREAD_SOURCE: JSON.stringify(bundleFunction('src/worker/main.ts', 'threadwright:thread')) },
};
