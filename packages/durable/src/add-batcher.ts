import { setImmediate as nextTurn } from 'node:timers/promises';
import { BacklogStoreError } from './errors.js';
import type { BacklogStore, Batching, StoredTask } from './store.js';

/** These bound how long one commit holds the event loop, or keeps a server busy. */
const ONE_AT_A_TIME: Batching = { tasks: 1_000, inFlight: 1 };
const MAX_BATCH_BYTES = 4 * 2 ** 20;

const MAX_PENDING_BYTES = 2 ** 30;
/** Roughly what a pending task holds besides its record. */
const OVERHEAD_BYTES = 512;

class Batch {
  readonly tasks: StoredTask[] = [];
  bytes = 0;
  resolve!: () => void;
  reject!: (error: unknown) => void;
  readonly stored = new Promise<void>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });
}

/** Hands tasks to the store in order and in batches, so that many share each flush or round trip. */
export class AddBatcher {
  readonly #store: BacklogStore;
  readonly #batching: Batching;
  readonly #batches: Batch[] = [];
  /** The latest calls of the store, oldest first. None rejects. */
  readonly #calls: Promise<void>[] = [];
  #pendingBytes = 0;
  #draining: Promise<void> | undefined;

  constructor(store: BacklogStore) {
    this.#store = store;
    this.#batching = store.batching ?? ONE_AT_A_TIME;
  }

  /** Throws at once if too much is already waiting. */
  add(task: StoredTask): Promise<void> {
    const bytes = task.record.length + OVERHEAD_BYTES;
    if (this.#pendingBytes + bytes > MAX_PENDING_BYTES) {
      throw new BacklogStoreError(
        `Task "${task.name}" cannot go to the backlog: 1 GiB is already waiting to be stored`,
      );
    }
    let batch = this.#batches.at(-1);
    if (!batch || batch.tasks.length >= this.#batching.tasks || batch.bytes + bytes > MAX_BATCH_BYTES) {
      batch = new Batch();
      this.#batches.push(batch);
    }
    batch.tasks.push(task);
    batch.bytes += bytes;
    this.#pendingBytes += bytes;
    this.#draining ??= this.#drain();
    return batch.stored;
  }

  /** Resolves once every task so far is stored or has failed. */
  async idle(): Promise<void> {
    await this.#draining;
    await Promise.all(this.#calls);
  }

  async #drain(): Promise<void> {
    do {
      await nextTurn();
      const batch = this.#batches.shift();
      if (batch && this.#calls.push(this.#commit(batch)) >= this.#batching.inFlight) await this.#calls.shift();
    } while (this.#batches.length > 0);
    this.#draining = undefined;
  }

  async #commit(batch: Batch): Promise<void> {
    try {
      await this.#store.add(batch.tasks);
      this.#pendingBytes -= batch.bytes;
      batch.resolve();
    } catch (error) {
      // Those behind it fail too. If each waited for its own timeout, there would be no bound on the last.
      for (const failed of [batch, ...this.#batches.splice(0)]) {
        this.#pendingBytes -= failed.bytes;
        failed.reject(error);
      }
    }
  }
}
