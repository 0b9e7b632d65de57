import { bundleFunction, library } from '../../tsup.base.js';

export default {
  ...library,
  define: {
    CHILD_SOURCE: JSON.stringify(bundleFunction('src/child/main.ts', 'threadwright:thread')),
    WORKER_DATA_SOURCE: JSON.stringify(bundleFunction('src/child/worker-data.ts', 'threadwright:worker-data')),
  },
};
