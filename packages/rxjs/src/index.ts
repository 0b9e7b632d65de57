export { BufferOverflowError } from './buffer-overflow-error.js';
export { fromStream } from './from-stream.js';
export { fromTask } from './from-task.js';
export { mapOnPool } from './map-on-pool.js';
export type { MapOnPoolOptions, OverflowRule } from './map-options.js';
export { type PoolEvent, type PoolEventType, poolEvents } from './pool-events.js';
export { poolStats } from './pool-stats.js';
