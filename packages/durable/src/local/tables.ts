import type { RootDatabase, Database as Table } from 'lmdb';
import type { BuriedTask, Failure, StoredTask, Verdict } from '../store.js';
import { JSON_ROWS, jsonOf } from './json-rows.js';
import { reserveSpace } from './reserve.js';
import type { Mark } from './start-marks.js';
import { DAMAGED, isFullDisk } from './store-error.js';

const LAYOUT_VERSION = 1;
/** A row costs far more than its bytes do, so tasks that move together share one. */
const TASKS_PER_ROW = 16;
/** A commit copies each page that it changes, and cannot reuse those that the last two commits freed. */
const RESERVED_PAGES = 96;
/** How much more room an entry can take as a delayed task, or as a dead letter with a shortened error. */
const RESERVED_BYTES_PER_TASK = 384;
/** What moving one task can copy, over those three commits. The reserved pages cover a few such moves. */
const PAGES_PER_CHANGE = 8;
const CHANGES_ON_FULL_DISK = 4;
const SHORT_MESSAGE_LENGTH = 80;
/** LMDB throws on a longer key. */
const MAX_KEY_BYTES = 1_978;

/** What the store knows about a task, apart from its record. */
export interface Entry {
  /** Its position in the queue, and the key of its record. */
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
  /** The key of the row that holds it. */
  readonly row: string;
}

type TableStats = Record<
  'entryCount' | 'pageSize' | 'treeBranchPageCount' | 'treeLeafPageCount' | 'overflowPages',
  number
>;

const statsOf = (table: Table): TableStats => table.getStats() as TableStats;
const count = (table: Table): number => statsOf(table).entryCount;

function inRows(entries: Entry[]): Entry[][] {
  const rows: Entry[][] = [];
  for (let start = 0; start < entries.length; start += TASKS_PER_ROW)
    rows.push(entries.slice(start, start + TASKS_PER_ROW));
  return rows;
}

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
  /** Each row has entries whose keys follow one another, under the first of them. */
  readonly #waiting: Table<Entry[], number>;
  readonly #delayed: Table<Entry, [dueAt: number, key: number]>;
  readonly #leased: Table<Lease[], string>;
  readonly #dead: Table<{ entry: Entry; failure: Failure }, string>;
  readonly #dataFile: string;
  /** The file never gets shorter than this. */
  #reservedBytes = 0;

  constructor(
    readonly root: RootDatabase,
    dataFile: string,
  ) {
    this.#dataFile = dataFile;
    this.#about = root.openDB<number, string>('about', JSON_ROWS);
    const version = this.#about.get('version');
    if (version === undefined) this.#about.putSync('version', LAYOUT_VERSION);
    else if (version !== LAYOUT_VERSION) {
      throw new Error(`its layout is version ${version}, and this release reads version ${LAYOUT_VERSION}`);
    }
    this.#records = root.openDB('records', { encoding: 'binary' });
    this.#waiting = root.openDB('waiting', JSON_ROWS);
    this.#delayed = root.openDB('delayed', JSON_ROWS);
    this.#leased = root.openDB('leased', JSON_ROWS);
    this.#dead = root.openDB('dead', JSON_ROWS);
  }

  /** Touches every page in use, and throws or crashes if one is damaged. */
  verify(): void {
    for (const table of this.#taskTables()) {
      let lost = count(table);
      for (const _row of table.getRange()) lost--;
      // LMDB can end a scan quietly at a bad page, which would hide the tasks behind it.
      if (lost !== 0) throw new Error(`${DAMAGED}: ${lost} of ${count(table)} rows in a table cannot be read`);
    }
  }

  /** Completes `verify`: only a write reads the list of free pages. */
  touch(): void {
    this.#about.putSync('version', LAYOUT_VERSION);
  }

  size(): number {
    return count(this.#records) - count(this.#dead);
  }

  hasReady(now: number): boolean {
    return count(this.#waiting) > 0 || this.#due(now, 1).length > 0;
  }

  leases(): Lease[] {
    return [...this.#leased.getRange()].flatMap(({ value }) => value);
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
    const entries = tasks.map(({ id, name, attempts, record }): Entry => {
      append(this.#records, ++key, record);
      return { key, id, name, attempts, crashed: false };
    });
    for (const row of inRows(entries)) append(this.#waiting, row[0]!.key, row);
    this.#reserve(0, 0);
  }

  /** Leases up to `limit` of the oldest tasks that are ready. */
  lease(limit: number, now: number, holder: string, mark: () => Mark): Lease[] {
    for (const { key, value } of this.#due(now, limit)) {
      this.#delayed.removeSync(key);
      this.#putWaiting([value]);
    }
    return inRows(this.#takeWaiting(limit)).flatMap((entries) => {
      let row: string | undefined;
      const leases = entries.map((entry): Lease => {
        const { slot, serial } = mark();
        row ??= `${holder} ${serial}`;
        return { entry, holder, slot, serial, row };
      });
      this.#leased.putSync(row!, leases);
      return leases;
    });
  }

  /** How many of `wanted` tasks this commit may move. A larger one could use up the pages that the next one needs. */
  changesThatFit(wanted: number): number {
    const fits = wanted <= CHANGES_ON_FULL_DISK || this.#tryToReserve(0, wanted * PAGES_PER_CHANGE);
    return fits ? wanted : CHANGES_ON_FULL_DISK;
  }

  /** Successes with adjacent keys empty whole pages, so they copy only those that they share with other tasks. */
  verdictsThatFit(verdicts: ReadonlyMap<Lease, Verdict>): number {
    let first = Infinity;
    let last = -Infinity;
    for (const [{ entry }, { kind }] of verdicts) {
      if (kind !== 'done') return this.changesThatFit(verdicts.size);
      first = Math.min(first, entry.key);
      last = Math.max(last, entry.key);
    }
    const keysBetween = last - first + 1 - verdicts.size;
    return keysBetween <= 2 * CHANGES_ON_FULL_DISK ? verdicts.size : this.changesThatFit(verdicts.size);
  }

  settle(verdicts: ReadonlyMap<Lease, Verdict>, now: number): void {
    for (const lease of this.#end(verdicts.keys())) this.#apply(lease.entry, verdicts.get(lease)!, now);
  }

  /** Takes every lease back from a dead holder. */
  reclaim(holder: string, started: (lease: Lease) => boolean): void {
    for (const lease of this.#end(this.leases().filter((lease) => lease.holder === holder))) {
      const { entry } = lease;
      this.#putWaiting([started(lease) ? { ...entry, attempts: entry.attempts + 1, crashed: true } : entry]);
    }
  }

  endDeadLetter(id: string, action: 'retry' | 'remove'): boolean {
    const entry = Buffer.byteLength(id) < MAX_KEY_BYTES && this.#dead.get(id)?.entry;
    if (!entry) return false;
    this.#dead.removeSync(id);
    if (action === 'retry') this.#putWaiting([{ ...entry, attempts: 0, crashed: false }]);
    else this.#records.removeSync(entry.key);
    return true;
  }

  #apply(leased: Entry, verdict: Verdict, now: number): void {
    if (verdict.kind === 'done') {
      this.#records.removeSync(leased.key);
      return;
    }
    const started = verdict.kind === 'retry' || verdict.started;
    const entry = started ? { ...leased, attempts: leased.attempts + 1, crashed: false } : leased;
    if (verdict.kind === 'bury') this.#dead.putSync(entry.id, { entry, failure: this.#fit(verdict.failure) });
    else if (verdict.delayMs === undefined) this.#putWaiting([entry]);
    else this.#delayed.putSync([now + verdict.delayMs, entry.key], entry);
  }

  #taskTables(): Table[] {
    return [this.#records, this.#waiting, this.#delayed, this.#leased, this.#dead] as Table[];
  }

  /** Throws unless the file has this much room, and then still enough for every task to end, however full the disk gets. */
  #reserve(extraBytes: number, extraPages: number): void {
    const stats = this.#taskTables().map(statsOf);
    const pages = stats.reduce(
      (sum, table) => sum + table.treeBranchPageCount + table.treeLeafPageCount + table.overflowPages,
      RESERVED_PAGES + extraPages,
    );
    const [records, dead] = [stats[0]!, stats.at(-1)!];
    const bytes =
      pages * records.pageSize + (records.entryCount - dead.entryCount) * RESERVED_BYTES_PER_TASK + extraBytes;
    if (bytes > this.#reservedBytes) this.#reservedBytes = reserveSpace(this.#dataFile, bytes);
  }

  #tryToReserve(extraBytes: number, extraPages: number): boolean {
    try {
      this.#reserve(extraBytes, extraPages);
      return true;
    } catch (error) {
      if (isFullDisk(error)) return false;
      throw error;
    }
  }

  /** On a full disk a dead letter keeps only the start of its error's message. The whole error has been reported. */
  #fit(failure: Failure): Failure {
    const fits = this.#tryToReserve(Buffer.byteLength(jsonOf(failure)), PAGES_PER_CHANGE);
    return fits ? failure : { message: failure.message.slice(0, SHORT_MESSAGE_LENGTH) };
  }

  #putWaiting(row: Entry[]): void {
    this.#waiting.putSync(row[0]!.key, row);
  }

  #takeWaiting(limit: number): Entry[] {
    const keys: number[] = [];
    const entries: Entry[] = [];
    for (const { key, value } of this.#waiting.getRange()) {
      keys.push(key);
      if (entries.push(...value) >= limit) break;
    }
    if (keys.length === 0 && count(this.#waiting) > 0) throw new Error(`${DAMAGED}: waiting tasks cannot be read`);
    for (const key of keys) this.#waiting.removeSync(key);
    if (entries.length > limit) this.#putWaiting(entries.splice(limit));
    return entries;
  }

  /** Returns those that it ended. One that had ended already is left out, since its task may be someone else's. */
  #end(leases: Iterable<Lease>): Lease[] {
    const rows = new Map<string, Lease[]>();
    const ended = [...leases].filter(({ row, serial }) => {
      if (!rows.has(row)) rows.set(row, this.#leased.get(row) ?? []);
      const held = rows.get(row)!;
      const index = held.findIndex((lease) => lease.serial === serial);
      if (index >= 0) held.splice(index, 1);
      return index >= 0;
    });
    for (const [row, held] of rows) {
      if (held.length > 0) this.#leased.putSync(row, held);
      else this.#leased.removeSync(row);
    }
    return ended;
  }

  #due(now: number, limit: number): { key: [number, number]; value: Entry }[] {
    // Counting is much cheaper than a cursor.
    if (count(this.#delayed) === 0) return [];
    return [...this.#delayed.getRange({ end: [now, Number.MAX_SAFE_INTEGER], limit })];
  }
}
