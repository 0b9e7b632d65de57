import {
  copyBytes,
  decode,
  encode,
  Memory,
  memoryOf,
  type PackedValue,
  snapshot,
  type Transferable,
  takeOwnership,
  unpack,
} from '../values/index.js';
import {
  alignUp,
  FIRST_LARGE_PAGE_OFFSET,
  FIRST_PAGE_OFFSET,
  LARGE_PAGE_BYTES,
  LARGE_PAGE_COUNT,
  PAGE_BYTES,
  PAGE_COUNT,
} from './layout.js';
import { Locker } from './locker.js';
import { Page, SharedPages } from './pages.js';

/** Small, because one task that stays queued keeps its whole page. */
const PRIVATE_PAGE_BYTES = 16 * 1024;
/** Pages that only published tasks may take, so that a long queue cannot starve the window. */
const RESERVED_PAGES = PAGE_COUNT / 2;

/** Where a task's encoded input is: at `offset` in a page, or in a parcel of its own. */
export interface Stored {
  page: Page | undefined;
  offset: number;
  /** Its length in the page. */
  length: number;
  parcel: PackedValue | Locker | undefined;
  inputBytes: number;
}

/**
 * Holds inputs from submission until their tasks end. While there is room they are encoded straight into shared memory,
 * and stay there however often their tasks are published and taken back. Beyond that they wait in private pages.
 */
export class Inputs {
  private readonly pages: SharedPages;
  private readonly largePages: SharedPages;
  private privatePage: Page | undefined = undefined;
  /** Inputs tend to be alike, so the last one's size says when to turn the page. */
  private lastBytes = 0;

  constructor(window: SharedArrayBuffer) {
    const memory = new Memory(window);
    this.pages = new SharedPages(memory, FIRST_PAGE_OFFSET, PAGE_COUNT, PAGE_BYTES);
    this.largePages = new SharedPages(memory, FIRST_LARGE_PAGE_OFFSET, LARGE_PAGE_COUNT, LARGE_PAGE_BYTES);
  }

  store(stored: Stored, value: unknown, transfer: readonly Transferable[] | undefined): void {
    const likely = typeof value === 'string' && value.length > PAGE_BYTES ? value.length : this.lastBytes;
    const page = this.roomToEncode(likely + (likely >> 2) + 64);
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
        this.lastBytes = Math.min(transfer === undefined ? result.size : result.bytes.length, LARGE_PAGE_BYTES);
      }
    } finally {
      page.cursor = end;
      if (end === start) page.leave();
    }
  }

  /** Detaches the caller's objects from an input that has to wait. */
  keep(stored: Stored, transfer: readonly Transferable[]): void {
    const parcel = stored.parcel as PackedValue | undefined;
    if (parcel !== undefined && Locker.suits(parcel)) stored.parcel = new Locker(parcel, transfer);
    else takeOwnership(parcel, transfer);
  }

  /** Moves the input to shared memory, if it is not there. False if it cannot go there. */
  share(stored: Stored): boolean {
    if (stored.page?.shared !== undefined) return true;
    const bytes = this.plainBytes(stored);
    if (bytes === undefined) return false;
    const page = this.sharedRoom(bytes.length);
    if (page !== undefined) this.move(stored, bytes, page);
    return page !== undefined;
  }

  /** For a task that goes back to the queue, where it may stay for long. */
  unshareIfScarce(stored: Stored): void {
    if (stored.page?.shared !== this.pages || this.pages.free.length > RESERVED_PAGES) return;
    const bytes = this.plainBytes(stored)!;
    this.move(stored, bytes, this.privateRoom(bytes.length));
  }

  /** The input in a form that a message can carry. */
  packedOf(stored: Stored): PackedValue {
    if (stored.parcel instanceof Locker) stored.parcel = stored.parcel.open();
    if (stored.parcel !== undefined) return stored.parcel;
    const bytes = snapshot(stored.page!.memory, stored.offset, stored.length);
    return { bytes, attachments: undefined, transfer: undefined, size: bytes.length };
  }

  /** A copy that shares no buffer with what is stored. */
  read(stored: Stored): unknown {
    if (stored.page !== undefined) return decode(stored.page.memory, stored.offset);
    const parcel = this.packedOf(stored);
    return unpack({
      ...parcel,
      attachments: parcel.attachments?.map((item) => (item instanceof ArrayBuffer ? structuredClone(item) : item)),
    });
  }

  release(stored: Stored): void {
    stored.page?.leave();
    stored.page = undefined;
    if (stored.parcel instanceof Locker) stored.parcel.open();
    stored.parcel = undefined;
  }

  private plainBytes({ page, offset, length, parcel }: Stored): Uint8Array | undefined {
    if (page !== undefined) return new Uint8Array(page.memory.bytes.buffer, offset, length);
    if (parcel instanceof Locker || parcel!.attachments !== undefined) return undefined;
    return memoryOf(parcel!).bytes.subarray(0, parcel!.bytes.length);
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
    if (bytes <= PAGE_BYTES) return this.pages.room(bytes);
    return bytes <= LARGE_PAGE_BYTES ? this.largePages.room(bytes) : undefined;
  }

  /** Where to encode an input that is likely to take `bytes`. */
  private roomToEncode(bytes: number): Page {
    const large = bytes > PAGE_BYTES ? this.sharedRoom(bytes) : undefined;
    if (large !== undefined) return large;
    if (this.pages.free.length > RESERVED_PAGES) return this.pages.room(bytes > PAGE_BYTES ? 64 : bytes)!;
    return this.privateRoom(Math.min(bytes, PRIVATE_PAGE_BYTES / 4));
  }

  private privateRoom(bytes: number): Page {
    const page = this.privatePage;
    if (page !== undefined && page.limit - page.cursor >= bytes) return page;
    const size = Math.max(PRIVATE_PAGE_BYTES, alignUp(bytes));
    this.privatePage = new Page(new Memory(new ArrayBuffer(size)), 0, size, undefined);
    return this.privatePage;
  }
}
