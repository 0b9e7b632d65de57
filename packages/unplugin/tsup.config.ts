import { library } from '../../tsup.base.js';

const typed = ['index', 'esbuild', 'next', 'rollup', 'vite', 'webpack'].map((name) => `src/${name}.ts`);

export default {
  ...library,
  entry: [...typed, 'src/next-loader.ts'],
  dts: { entry: typed },
  // With these two, `require('@threadwright/unplugin/webpack')` is the function itself.
  cjsInterop: true,
  splitting: true,
};
