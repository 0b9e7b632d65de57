export type { OtelPluginOptions } from './options.js';
export { otelPlugin } from './plugin.js';
