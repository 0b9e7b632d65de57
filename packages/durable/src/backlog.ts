import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import type {
  Executor,
  Handover,
  Plugin,
  RejectionPolicy,
  Rescue,
  TaskArguments,
  TaskInfo,
  TaskName,
  UntypedTasks,
} from '@threadwright/core';
import { AddBatcher } from './add-batcher.js';
import { type DeadLetter, toDeadLetter } from './dead-letter.js';
import { BackloggedError, BacklogStoreError, messageOf } from './errors.js';
import { decodeRecord, encodeRecord, type Payload } from './format/record.js';
import {
  type AddOptions,
  type BacklogOptions,
  checkAddOptions,
  checkPage,
  type Page,
  refuseOptions,
  type Settings,
  toSettings,
} from './options.js';
import { PoolConsumer, Run } from './pool-consumer.js';
import type { BacklogStore, StoredTask } from './store.js';

/**
 * Tasks that must not be lost. `add` and `policy` store them. As a plugin it stores what `shutdownNow` leaves, and runs
 * the stored tasks on the pool.
 */
export class Backlog<Tasks = UntypedTasks> implements Plugin, AsyncDisposable {
  /** Stores whatever the pool refuses, whether it is full or shut down. */
  readonly policy: RejectionPolicy = {
    rejected: (rejection) => {
      // A task that came from a store is still there.
      if (!(rejection.task.tag instanceof Run))
        rejection.defer(this.#storeFromPool(rejection.task, rejection.readInput(), 0));
    },
  };

  readonly #store: BacklogStore;
  readonly #settings: Settings;
  readonly #batcher: AddBatcher;
  readonly #consumers = new Map<Executor, PoolConsumer>();
  /** What `close` waits for. */
  readonly #pending = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;
  #closed = false;

  constructor(store: BacklogStore, options: BacklogOptions = {}) {
    if (typeof store?.consume !== 'function') {
      throw new TypeError(`Backlog needs a store, such as localStore(path), but got ${inspect(store, { depth: -1 })}`);
    }
    this.#store = store;
    this.#settings = toSettings(options);
    this.#batcher = new AddBatcher(store);
  }

  /** Resolves to the task's id once it is safely stored. The input is copied before this returns. */
  add<Name extends TaskName<Tasks>>(name: Name, ...rest: TaskArguments<Tasks[Name], AddOptions>): Promise<string>;
  async add(name: string, input?: unknown, options: AddOptions = {}): Promise<string> {
    if (typeof name !== 'string' || name === '')
      throw new TypeError(`Backlog.add needs a task's name, but got ${inspect(name)}`);
    checkAddOptions(name, options);
    const { priority, timeoutMs, threadKey } = options;
    const task = this.#prepare(name, { input, priority, timeoutMs, threadKey }, 0);
    await this.#batcher.add(task);
    return task.id;
  }

  /** How many tasks are stored and not yet finished, in any process. Dead letters are left out. */
  size(): Promise<number> {
    return this.#call(() => this.#store.size());
  }

  deadLetters(page: Page = {}): Promise<DeadLetter[]> {
    return this.#call(async () => {
      checkPage(page);
      return (await this.#store.deadLetters(page.offset ?? 0, page.limit ?? 100)).map(toDeadLetter);
    });
  }

  /** Runs a dead letter again, from attempt 1 and under the same id. False if there is none with this id. */
  retryDeadLetter(id: string): Promise<boolean> {
    return this.#call(() => this.#store.retryDeadLetter(checkId(id)));
  }

  /** Deletes a dead letter for good. False if there is none with this id. */
  removeDeadLetter(id: string): Promise<boolean> {
    return this.#call(() => this.#store.removeDeadLetter(checkId(id)));
  }

  /** Leases no more tasks, waits for those that it has leased, and closes the store. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      for (const pool of this.#consumers.keys()) this.onShutdown(pool);
      // Until the leased tasks end, a shutdownNow can still bring more to store.
      while (this.#pending.size > 0) await Promise.allSettled(this.#pending);
      this.#closed = true;
      await this.#batcher.idle();
      await this.#store.close();
    })();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  onAttach(pool: Executor): () => void {
    if (this.#closing) throw new BacklogStoreError('The backlog is closed');
    if (pool.state === 'running') this.#consumers.set(pool, new PoolConsumer(pool, this.#store, this.#settings));
    return () => {
      this.onShutdown(pool);
      this.#consumers.delete(pool);
    };
  }

  /** A task that cannot be stored makes this throw, so `shutdownNow` returns it as it would with no backlog. */
  rescue(task: TaskInfo, rescue: Rescue): Handover {
    if (task.tag instanceof Run) return Promise.resolve(new BackloggedError(task.name, task.tag.attachment.id));
    return this.#storeFromPool(task, rescue.readInput(), rescue.started ? 1 : 0);
  }

  onShutdown(pool: Executor): void {
    void this.#track(this.terminated(pool));
  }

  async terminated(pool: Executor): Promise<void> {
    await this.#consumers.get(pool)?.stop();
  }

  #prepare(name: string, payload: Payload, attempts: number): StoredTask {
    this.#checkOpen();
    return { id: randomUUID(), name, record: encodeRecord(name, payload), attempts };
  }

  #storeFromPool(info: TaskInfo, input: unknown, attempts: number): Handover {
    const { name, priority, timeoutMs, orderKey, threadKey, localOptions = [] } = info;
    refuseOptions(name, orderKey === undefined ? localOptions : ['orderKey', ...localOptions]);
    const task = this.#prepare(name, { input, priority, timeoutMs, threadKey }, attempts);
    return this.#batcher.add(task).then(
      () => new BackloggedError(name, task.id),
      (cause) => {
        const error = new BacklogStoreError(`Task "${name}" could not go to the backlog. ${messageOf(cause)}`, {
          cause,
        });
        // Not enumerable, so that printing the error does not put the input in a log.
        throw Object.defineProperty(error, 'task', {
          value: { name, input: decodeRecord(task.id, task.record).input },
        });
      },
    );
  }

  async #call<Result>(call: () => Promise<Result>): Promise<Result> {
    this.#checkOpen();
    return this.#track(call());
  }

  #track<Result>(promise: Promise<Result>): Promise<Result> {
    this.#pending.add(promise);
    return promise.finally(() => this.#pending.delete(promise));
  }

  #checkOpen(): void {
    if (this.#closed) throw new BacklogStoreError('The backlog is closed');
  }
}

function checkId(id: string): string {
  if (typeof id === 'string' && id !== '') return id;
  throw new TypeError(`The id of a dead letter is a string, but got ${inspect(id)}`);
}
