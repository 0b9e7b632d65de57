import {
  copyBytes,
  decode,
  encode,
  Memory,
  memoryOf,
  type Parcel,
  snapshot,
  type Transferable,
  unpack,
} from '../values/index.js';
import { alignUp, FIRST_PAGE_OFFSET, PAGE_BYTES, PAGE_COUNT } from './layout.js';

/** Small, because one task that stays queued keeps its whole page. */
const PRIVATE_PAGE_BYTES = 16 * 1024;
/** Pages that only published tasks may take, so that a long queue cannot starve the window. */
const RESERVED_PAGES = PAGE_COUNT / 2;

/** A run of memory that is filled from the front and freed as a whole. */
export class Page {
  readonly memory: Memory;
  readonly start: number;
  readonly limit: number;
  readonly shared: boolean;
  cursor: number;
  users = 0;

  constructor(memory: Memory, start: number, bytes: number, shared: boolean) {
    this.memory = memory;
    this.start = start;
    this.limit = start + bytes;
    this.shared = shared;
    this.cursor = start;
  }
}

/** Where a task's encoded input is: at `offset` in a page, or in a parcel of its own. */
export interface Stored {
  page: Page | undefined;
  offset: number;
  /** Its length in the page. */
  length: number;
  parcel: Parcel | undefined;
  inputBytes: number;
}

/**
 * Holds inputs from submission until their tasks end. While there is room they are encoded straight into shared memory,
 * and stay there however often their tasks are published and taken back. Beyond that they wait in private pages.
 */
export class Inputs {
  /** A stack, so that few pages are ever touched. */
  private readonly freePages: Page[] = [];
  private sharedPage: Page;
  private privatePage: Page | undefined = undefined;
  /** Inputs tend to be alike, so the last one's size says when to turn the page. */
  private lastBytes = 0;

  constructor(window: SharedArrayBuffer) {
    const memory = new Memory(window);
    for (let index = PAGE_COUNT - 1; index >= 0; index--) {
      this.freePages.push(new Page(memory, FIRST_PAGE_OFFSET + index * PAGE_BYTES, PAGE_BYTES, true));
    }
    this.sharedPage = this.freePages.pop()!;
  }

  store(stored: Stored, value: unknown, transfer: readonly Transferable[] | undefined): void {
    const expected = this.lastBytes + (this.lastBytes >> 2) + 64;
    const page =
      this.freePages.length > RESERVED_PAGES
        ? this.sharedRoom(Math.min(expected, PAGE_BYTES))!
        : this.privateRoom(Math.min(expected, PRIVATE_PAGE_BYTES / 4));
    const start = page.cursor;
    let end = start;
    // A getter may submit another task. With the page taken whole, that one goes elsewhere.
    page.cursor = page.limit;
    page.users++;
    try {
      const result = encode(value, page.memory, start, page.limit, transfer);
      if (typeof result === 'number') {
        end = alignUp(result);
        stored.page = page;
        stored.offset = start;
        stored.length = stored.inputBytes = this.lastBytes = end - start;
      } else {
        stored.parcel = result;
        stored.inputBytes = result.size;
        this.lastBytes = Math.min(result.bytes.length, PAGE_BYTES);
      }
    } finally {
      page.cursor = end;
      if (end === start) this.leave(page);
    }
  }

  /** Moves the input to shared memory, if it is not there. False if it cannot go there. */
  share(stored: Stored): boolean {
    if (stored.page?.shared) return true;
    const bytes = this.plainBytes(stored);
    if (bytes === undefined || bytes.length > PAGE_BYTES) return false;
    const page = this.sharedRoom(bytes.length);
    if (page !== undefined) this.move(stored, bytes, page);
    return page !== undefined;
  }

  /** For a task that goes back to the queue, where it may stay for long. */
  unshareIfScarce(stored: Stored): void {
    if (!stored.page?.shared || this.freePages.length > RESERVED_PAGES) return;
    const bytes = this.plainBytes(stored)!;
    this.move(stored, bytes, this.privateRoom(bytes.length));
  }

  /** The input in a form that a message can carry. */
  parcelOf(stored: Stored): Parcel {
    if (stored.parcel !== undefined) return stored.parcel;
    const bytes = snapshot(stored.page!.memory, stored.offset, stored.length);
    return { bytes, attachments: undefined, transfer: undefined, size: bytes.length };
  }

  /** A copy that shares no buffer with what is stored. */
  read({ page, offset, parcel }: Stored): unknown {
    if (parcel === undefined) return decode(page!.memory, offset);
    return unpack({
      ...parcel,
      attachments: parcel.attachments?.map((item) => (item instanceof ArrayBuffer ? structuredClone(item) : item)),
    });
  }

  release(stored: Stored): void {
    if (stored.page !== undefined) this.leave(stored.page);
    stored.page = undefined;
    stored.parcel = undefined;
  }

  private plainBytes({ page, offset, length, parcel }: Stored): Uint8Array | undefined {
    if (page !== undefined) return new Uint8Array(page.memory.bytes.buffer, offset, length);
    return parcel!.attachments === undefined ? memoryOf(parcel!).bytes.subarray(0, parcel!.bytes.length) : undefined;
  }

  private move(stored: Stored, bytes: Uint8Array, page: Page): void {
    const offset = page.cursor;
    copyBytes(bytes, page.memory.bytes, offset);
    page.cursor = alignUp(offset + bytes.length);
    page.users++;
    this.release(stored);
    stored.page = page;
    stored.offset = offset;
    stored.length = bytes.length;
  }

  private sharedRoom(bytes: number): Page | undefined {
    const page = this.sharedPage;
    if (page.limit - page.cursor >= bytes) return page;
    // A page with no users is empty and so has room. This one therefore has users, and the last will free it.
    const next = this.freePages.pop();
    if (next !== undefined) this.sharedPage = next;
    return next;
  }

  private privateRoom(bytes: number): Page {
    const page = this.privatePage;
    if (page !== undefined && page.limit - page.cursor >= bytes) return page;
    const size = Math.max(PRIVATE_PAGE_BYTES, alignUp(bytes));
    this.privatePage = new Page(new Memory(new ArrayBuffer(size)), 0, size, false);
    return this.privatePage;
  }

  private leave(page: Page): void {
    if (--page.users > 0) return;
    page.cursor = page.start;
    if (page.shared && page !== this.sharedPage) this.freePages.push(page);
  }
}
