import { library } from '../../tsup.base.js';

export default {
  ...library,
  entry: { index: 'src/index.ts', thread: 'src/thread.ts' },
  dts: { entry: 'src/index.ts' },
};
