export { type BacklogTask, backlogTask } from './attachment.js';
export { Backlog } from './backlog.js';
export type { DeadLetter } from './dead-letter.js';
export { BackloggedError, BacklogStoreError, ProcessDiedError, UnstorableInputError } from './errors.js';
export { localStore } from './local/local-store.js';
export type { AddOptions, BacklogOptions, Page } from './options.js';
export type {
  BacklogStore,
  Batching,
  BuriedTask,
  Consumer,
  Delivery,
  Failure,
  StoredTask,
  Subscription,
  Verdict,
} from './store.js';
