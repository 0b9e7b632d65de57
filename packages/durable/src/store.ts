import type { ThreadModule } from '@threadwright/core';

/**
 * Where a backlog keeps its tasks. The store owns leases, delays and the recovery of a dead process's tasks, and it
 * drives delivery, so that a queue server which already does those can be one. The backlog only gives verdicts.
 */
export interface BacklogStore {
  /**
   * The `ThreadHooks` that record a start. Before each task that has a `receipt` in its attachment, they note that the
   * attempt began, somewhere that outlives the process. Only the thread can: a task may kill its process before the
   * owner hears that it started.
   */
  readonly thread: ThreadModule;
  /** By default `add` gets up to 1,000 tasks, and one call at a time, which suits a store that flushes for each. */
  readonly batching?: Batching | undefined;
  /** Resolves once all of the tasks are safely stored. If it rejects, some may be. */
  add(tasks: readonly StoredTask[]): Promise<void>;
  /** Starts to lease tasks to `consumer`, oldest first. */
  consume(consumer: Consumer): Subscription;
  /** Tasks that are waiting, delayed or leased. */
  size(): Promise<number>;
  /** A page of the dead letters, in an order that stays the same between calls. */
  deadLetters(offset: number, limit: number): Promise<BuriedTask[]>;
  /** Makes a dead letter wait again, with no attempts. False if there is none with this id. */
  retryDeadLetter(id: string): Promise<boolean>;
  /** False if there is no dead letter with this id. */
  removeDeadLetter(id: string): Promise<boolean>;
  /** Called once, when every subscription has stopped and no call is in progress. */
  close(): Promise<void>;
}

export interface Batching {
  /** The most tasks in one call of `add`. */
  readonly tasks: number;
  /** The most calls in progress. The store keeps their order. */
  readonly inFlight: number;
}

export interface StoredTask {
  readonly id: string;
  readonly name: string;
  /** The input and the options. Opaque to the store. */
  readonly record: Uint8Array;
  /** How many times the task has started. */
  readonly attempts: number;
}

export interface BuriedTask extends StoredTask {
  readonly failure: Failure;
}

/** An error in a form that JSON can hold. */
export interface Failure {
  readonly message: string;
  /** The whole error. Opaque to the store. */
  readonly encoded?: string | undefined;
}

export interface Delivery extends StoredTask {
  /** True if the last attempt started and got no verdict. `attempts` includes it. */
  readonly crashed: boolean;
  /** Plain data that tells the store's thread hooks which start to record. */
  readonly receipt: unknown;
}

export type Verdict = Decision & {
  /** If given, the store calls it once it has stored the verdict or failed to. A second call does nothing. */
  readonly afterwards?: () => void;
};

type Decision =
  | { readonly kind: 'done' }
  /**
   * It waits again, with no failure: it was interrupted, or it never started. If not `started`, it has used no attempt,
   * even if a thread recorded a start. With `delayMs` it waits that long, and otherwise it goes first in the queue.
   */
  | { readonly kind: 'release'; readonly started: boolean; readonly delayMs?: number | undefined }
  | { readonly kind: 'retry'; readonly failure: Failure; readonly delayMs: number }
  /** It becomes a dead letter. */
  | { readonly kind: 'bury'; readonly failure: Failure; readonly started: boolean };

export interface Consumer {
  /** The most leases to hold at once. It may change. It can run users' hooks, so call it with no lock held. */
  limit(): number;
  /** Never rejects. The lease lasts until the verdict is stored, or the process dies. */
  handle(delivery: Delivery): Promise<Verdict>;
  /** Gets a failure of the store itself, which carries on as soon as it can. `willRetry` is true unless given. */
  onError(error: unknown, willRetry?: boolean): void;
}

export interface Subscription {
  /** Takes no more leases, and resolves once the verdicts on those that it holds are stored, or cannot be. */
  stop(): Promise<void>;
}
