export { default as esbuild } from './esbuild.js';
export { default as next } from './next.js';
export { default as rollup } from './rollup.js';
export { default as vite } from './vite.js';
export { default as webpack } from './webpack.js';
