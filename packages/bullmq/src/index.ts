export { bullmqStore } from './bullmq-store.js';
export type { BullmqStoreOptions, Connection } from './options.js';
