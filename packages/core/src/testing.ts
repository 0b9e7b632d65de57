// An entry of its own, so that applications do not load it.
export { type InlineThreadsOptions, inlineThreads } from './platform/inline-threads.js';
