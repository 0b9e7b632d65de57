import { existsSync, mkdirSync, statSync } from 'node:fs';
import { StoreDirectory } from './directory.js';
import { openEnvironment } from './open.js';
import { STALE, unlessStale } from './stale-transaction.js';
import { DAMAGED, storeError } from './store-error.js';
import { Tables } from './tables.js';
import { executableIsNode, verifyInChild } from './verify-in-child.js';

const MOST_REPAIRS = 100;
const UNREPAIRED = 'its lock file does not match its data. Stop every process that uses it, and start them again';

/** The LMDB environment in a directory. It opens on first use, and reports every failure as a `BacklogStoreError`. */
export class Database {
  readonly directory: StoreDirectory;
  readonly #usesChild = executableIsNode();
  #opening: Promise<Tables> | undefined;
  #repairing: Promise<unknown> | undefined;

  constructor(path: string) {
    this.directory = new StoreDirectory(path);
  }

  async read<Result>(query: (tables: Tables) => Result): Promise<Result> {
    try {
      return await this.#withTables((tables) => {
        // Otherwise the snapshot could be older than what another process has acknowledged.
        tables.root.resetReadTxn();
        return query(tables);
      });
    } catch (error) {
      throw await storeError(this.directory.path, 'read', error);
    }
  }

  /** Makes all of the change or none, and resolves once it is flushed to disk. `change` must call no user's code. */
  async write<Result>(change: (tables: Tables) => Result): Promise<Result> {
    try {
      for (let tries = 0; tries < MOST_REPAIRS; tries++) {
        // A child transaction, because LMDB's plain one commits what was written before a throw.
        const result = await this.#withTables((tables) =>
          tables.root.childTransaction(() => unlessStale(tables.root, () => change(tables))),
        );
        if (result !== STALE) return result as Result;
        this.#repairing ??= this.#repair().finally(() => (this.#repairing = undefined));
        await this.#repairing;
      }
      throw new Error(UNREPAIRED);
    } catch (error) {
      throw await storeError(this.directory.path, 'written', error);
    }
  }

  async close(): Promise<void> {
    // A failure to open has been reported to whoever asked.
    const tables = await this.#opening?.catch(() => undefined);
    await tables?.root.close();
  }

  async #withTables<Result>(use: (tables: Tables) => Result): Promise<Result> {
    const opening = this.#opening ?? this.#beginOpening(this.#open());
    const tables = await opening;
    // A repair may have begun to close these meanwhile.
    return opening === this.#opening ? use(tables) : this.#withTables(use);
  }

  /**
   * Ends stale transactions by opening the environment afresh. A child process does that best, since all who have the
   * store open in one process share an environment, which stays open until the last of them closes it.
   */
  #repair(): Promise<unknown> {
    if (this.#usesChild) return verifyInChild(this.directory.path);
    return this.#beginOpening(this.close().then(() => this.#openTables()));
  }

  #beginOpening(opening: Promise<Tables>): Promise<Tables> {
    this.#opening = opening.catch(async (cause) => {
      const error = await storeError(this.directory.path, 'opened', cause);
      // A full disk or a wrong permission may be put right while the process runs.
      if (!error.message.includes(DAMAGED)) this.#opening = undefined;
      throw error;
    });
    return this.#opening;
  }

  async #open(): Promise<Tables> {
    const { directory } = this;
    // A new store needs no child, but could then never be opened again.
    if (this.#usesChild && process.permission?.has('child') === false) {
      throw new Error("Node's permission model needs --allow-child-process, for the check of the store's file");
    }
    // The holders' directory is made last, so it shows that there was a store here.
    const existed = existsSync(directory.holders);
    const hasData = Boolean(statSync(directory.dataFile, { throwIfNoEntry: false })?.size);
    if (existed && !hasData) throw new Error(`${DAMAGED}: data.mdb is missing or empty`);
    await directory.allocate(!hasData);
    if (hasData && this.#usesChild) await verifyInChild(directory.path);
    const tables = await this.#openTables();
    try {
      if (!this.#usesChild) tables.verify();
      if (!existed) await directory.flush();
      mkdirSync(directory.holders, { recursive: true });
      return tables;
    } catch (error) {
      await tables.root.close();
      throw error;
    }
  }

  async #openTables(): Promise<Tables> {
    const { path, dataFile } = this.directory;
    for (let tries = 0; tries < MOST_REPAIRS; tries++) {
      const root = await openEnvironment(path);
      try {
        const tables = root.transactionSync(() => unlessStale(root, () => new Tables(root, dataFile)));
        if (tables !== STALE) return tables;
      } catch (error) {
        await root.close();
        throw error;
      }
      await root.close();
      if (this.#usesChild) await verifyInChild(path);
    }
    throw new Error(UNREPAIRED);
  }
}
