export type { InClosure, OnThread, OrDelayed, TaskNameFor, TaskNameGiving } from './async-arguments.js';
export { CompletableFuture } from './completable-future.js';
export type { DelayedExecutor } from './delayed-executor.js';
