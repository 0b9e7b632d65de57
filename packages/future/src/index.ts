export type { InClosure, OnThread, TaskNameFor } from './async-arguments.js';
export { CompletableFuture } from './completable-future.js';
