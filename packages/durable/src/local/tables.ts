import type { RootDatabase, Database as Table } from 'lmdb';
import type { BuriedTask, Failure, StoredTask, Verdict } from '../store.js';

const LAYOUT_VERSION = 1;
export const DAMAGED = 'it is damaged';

/** What the store knows about a task, apart from its record. */
export interface Entry {
  /** Its place in line, and the key of its record. */
  readonly key: number;
  readonly id: string;
  readonly name: string;
  readonly attempts: number;
  readonly crashed: boolean;
}

export interface Lease {
  readonly entry: Entry;
  readonly holder: string;
  /** Where in the holder's start marks a thread will write `serial`. */
  readonly slot: number;
  /** Unique among one holder's leases. */
  readonly serial: number;
}

const count = (table: Table): number => (table.getStats() as { entryCount: number }).entryCount;

/** Appending fills each page. It returns false rather than overwrite, which lmdb's types leave out. */
function append<Value>(table: Table<Value, number>, key: number, value: Value): void {
  const appended: unknown = table.putSync(key, value, { append: true });
  if (!appended) throw new Error(`${DAMAGED}: its keys are out of order`);
}

/**
 * The layout, and every move within it. A task has one row in `records`, written once, and its entry is in exactly one
 * of the other four tables. Methods that write are called inside a transaction.
 */
export class Tables {
  readonly #about: Table<number, string>;
  readonly #records: Table<Uint8Array, number>;
  readonly #waiting: Table<Entry, number>;
  readonly #delayed: Table<Entry, [dueAt: number, key: number]>;
  readonly #leased: Table<Lease, number>;
  readonly #dead: Table<{ entry: Entry; failure: Failure }, string>;

  constructor(readonly root: RootDatabase) {
    this.#about = root.openDB<number, string>('about', { encoding: 'json' });
    const version = this.#about.get('version');
    if (version === undefined) this.#about.putSync('version', LAYOUT_VERSION);
    else if (version !== LAYOUT_VERSION) {
      throw new Error(`its layout is version ${version}, and this release reads version ${LAYOUT_VERSION}`);
    }
    this.#records = root.openDB('records', { encoding: 'binary' });
    this.#waiting = root.openDB('waiting', { encoding: 'json' });
    this.#delayed = root.openDB('delayed', { encoding: 'json' });
    this.#leased = root.openDB('leased', { encoding: 'json' });
    this.#dead = root.openDB('dead', { encoding: 'json' });
  }

  /** Touches every page in use, and throws or crashes if one is damaged. */
  verify(): void {
    for (const table of [this.#records, this.#waiting, this.#delayed, this.#leased, this.#dead] as Table[]) {
      let lost = count(table);
      for (const _row of table.getRange()) lost--;
      // LMDB can end a scan quietly at a bad page, which would hide the tasks behind it.
      if (lost !== 0) throw new Error(`${DAMAGED}: ${lost} of ${count(table)} rows in a table cannot be read`);
    }
    // Only a write reads the list of free pages.
    this.#about.putSync('version', LAYOUT_VERSION);
  }

  size(): number {
    return count(this.#records) - count(this.#dead);
  }

  hasReady(now: number): boolean {
    return count(this.#waiting) > 0 || this.#due(now, 1).length > 0;
  }

  leases(): Lease[] {
    return Array.from(this.#leased.getRange(), ({ value }) => value);
  }

  /** A missing record reads as an empty one, which the backlog finds damaged. */
  task({ key, id, name, attempts }: Entry): StoredTask {
    return { id, name, attempts, record: this.#records.get(key) ?? new Uint8Array() };
  }

  deadLetters(offset: number, limit: number): BuriedTask[] {
    const rows = [...this.#dead.getRange({ offset, limit })];
    return rows.map(({ value }) => ({ ...this.task(value.entry), failure: value.failure }));
  }

  add(tasks: readonly StoredTask[]): void {
    let [key = 0] = this.#records.getKeys({ reverse: true, limit: 1 });
    for (const { id, name, attempts, record } of tasks) {
      key++;
      append(this.#records, key, record);
      append(this.#waiting, key, { key, id, name, attempts, crashed: false });
    }
  }

  /** Leases up to `limit` of the oldest tasks that are ready. */
  lease(limit: number, now: number, grant: (entry: Entry) => Lease): Lease[] {
    for (const { key, value } of this.#due(now, limit)) {
      this.#delayed.removeSync(key);
      this.#waiting.putSync(value.key, value);
    }
    const leases = Array.from(this.#waiting.getRange({ limit }), ({ value }) => grant(value));
    if (leases.length === 0 && count(this.#waiting) > 0) throw new Error(`${DAMAGED}: waiting tasks cannot be read`);
    for (const lease of leases) {
      this.#waiting.removeSync(lease.entry.key);
      this.#leased.putSync(lease.entry.key, lease);
    }
    return leases;
  }

  settle(lease: Lease, verdict: Verdict, now: number): void {
    if (!this.#end(lease)) return;
    const { key } = lease.entry;
    if (verdict.kind === 'done') {
      this.#records.removeSync(key);
      return;
    }
    const started = verdict.kind === 'retry' || verdict.started;
    const entry = started ? { ...lease.entry, attempts: lease.entry.attempts + 1, crashed: false } : lease.entry;
    if (verdict.kind === 'release') this.#waiting.putSync(key, entry);
    else if (verdict.kind === 'retry') this.#delayed.putSync([now + verdict.delayMs, key], entry);
    else this.#dead.putSync(entry.id, { entry, failure: verdict.failure });
  }

  /** Takes a lease back from a dead holder. */
  reclaim(lease: Lease, started: boolean): void {
    if (!this.#end(lease)) return;
    const { entry } = lease;
    this.#waiting.putSync(entry.key, started ? { ...entry, attempts: entry.attempts + 1, crashed: true } : entry);
  }

  endDeadLetter(id: string, action: 'retry' | 'remove'): boolean {
    const entry = this.#dead.get(id)?.entry;
    if (!entry) return false;
    this.#dead.removeSync(id);
    if (action === 'retry') this.#waiting.putSync(entry.key, { ...entry, attempts: 0, crashed: false });
    else this.#records.removeSync(entry.key);
    return true;
  }

  /** False if the lease has already ended, in which case the task may be someone else's. */
  #end({ entry, holder, serial }: Lease): boolean {
    const current = this.#leased.get(entry.key);
    return current?.holder === holder && current.serial === serial && this.#leased.removeSync(entry.key);
  }

  #due(now: number, limit: number): { key: [number, number]; value: Entry }[] {
    return [...this.#delayed.getRange({ end: [now, Number.MAX_SAFE_INTEGER], limit })];
  }
}
