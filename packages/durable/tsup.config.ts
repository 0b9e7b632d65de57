import { library } from '../../tsup.base.js';

export default {
  ...library,
  entry: { index: 'src/index.ts', thread: 'src/local/thread.ts', verify: 'src/local/verify.ts' },
  dts: { entry: 'src/index.ts' },
};
