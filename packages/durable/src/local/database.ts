import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BacklogStoreError, messageOf } from '../errors.js';
import { openEnvironment } from './open.js';
import { REWOUND, unlessRewound } from './rewind.js';
import { DAMAGED, Tables } from './tables.js';
import { verifyInChild } from './verify-in-child.js';

const MOST_REPAIRS = 100;

/** The LMDB environment in a directory. It opens on first use, and reports every failure as a `BacklogStoreError`. */
export class Database {
  readonly holdersDirectory: string;
  #opening: Promise<Tables> | undefined;
  #repairing: Promise<void> | undefined;

  constructor(readonly directory: string) {
    this.holdersDirectory = join(directory, 'holders');
  }

  async read<Result>(query: (tables: Tables) => Result): Promise<Result> {
    try {
      const tables = await this.#tables();
      // Otherwise the snapshot could be older than what another process has acknowledged.
      tables.root.resetReadTxn();
      return query(tables);
    } catch (error) {
      throw await this.#explain('read', error);
    }
  }

  /** Makes all of the change or none, and resolves once it is flushed to disk. */
  async write<Result>(change: (tables: Tables) => Result): Promise<Result> {
    try {
      const tables = await this.#tables();
      const { root } = tables;
      // A child transaction, because LMDB's plain one commits what was written before a throw.
      return await this.#inOrder(() => root.childTransaction(() => unlessRewound(root, () => change(tables))));
    } catch (error) {
      throw await this.#explain('written', error);
    }
  }

  async close(): Promise<void> {
    // A failure to open has been reported to whoever asked.
    const tables = await this.#opening?.catch(() => undefined);
    await tables?.root.close();
  }

  /** Another process has to open the store to undo a rewind, since those in one process share an environment. */
  async #inOrder<Result>(write: () => Result | typeof REWOUND | Promise<Result | typeof REWOUND>): Promise<Result> {
    for (let tries = 0; tries < MOST_REPAIRS; tries++) {
      const result = await write();
      if (result !== REWOUND) return result;
      this.#repairing ??= verifyInChild(this.directory).finally(() => (this.#repairing = undefined));
      await this.#repairing;
    }
    throw new Error('its lock file does not match its data. Stop every process that uses it, and start them again');
  }

  #tables(): Promise<Tables> {
    this.#opening ??= this.#open().catch(async (cause) => {
      const error = await this.#explain('opened', cause);
      // A full disk or a wrong permission may be put right while the process runs.
      if (!error.message.includes(DAMAGED)) this.#opening = undefined;
      throw error;
    });
    return this.#opening;
  }

  async #open(): Promise<Tables> {
    // The holders' directory is made last, so it shows that there was a store here.
    const existed = existsSync(this.holdersDirectory);
    if (statSync(join(this.directory, 'data.mdb'), { throwIfNoEntry: false })?.size)
      await verifyInChild(this.directory);
    else if (existed) throw new Error(`${DAMAGED}: data.mdb is missing or empty`);
    const root = await openEnvironment(this.directory);
    try {
      const tables = await this.#inOrder(() => root.transactionSync(() => unlessRewound(root, () => new Tables(root))));
      mkdirSync(this.holdersDirectory, { recursive: true });
      return tables;
    } catch (error) {
      await root.close();
      throw error;
    }
  }

  async #explain(action: 'opened' | 'read' | 'written', error: unknown): Promise<Error> {
    if (error instanceof BacklogStoreError) return error;
    // LMDB gives the reason for a failed commit as a second, rejected promise.
    const cause = (await (error as { commitError?: Promise<never> }).commitError?.catch((reason) => reason)) ?? error;
    const message = messageOf(cause);
    let hint = '';
    if (/MDB_(CORRUPTED|INVALID|PAGE_NOTFOUND|BAD_TXN|INCOMPATIBLE)/.test(message)) hint = `${DAMAGED}: `;
    // LMDB reports a write that was cut short as EIO.
    else if (message.includes('Input/output error')) hint = 'the disk is full or failing: ';
    return new BacklogStoreError(`The backlog at ${this.directory} cannot be ${action}: ${hint}${message}`, { cause });
  }
}
