import { isArrayBuffer } from '../platform/built-ins.js';
import { cloneByHost } from '../platform/host-objects.js';
import {
  copyBytes,
  decode,
  encode,
  Memory,
  memoryOf,
  type PackedValue,
  sendOwned,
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
import { Page, SharedPages } from './pages.js';
import { PostedInput } from './posted-input.js';
import type { ThreadTask } from './thread-task.js';

/** Small, because one task that stays queued keeps its whole page. */
const PRIVATE_PAGE_BYTES = 16 * 1024;
/** Pages that only published tasks may take, so that a long queue cannot starve the window. */
const RESERVED_PAGES = PAGE_COUNT / 2;

/**
 * Holds inputs from submission until their tasks end. While there is room they are encoded straight into shared memory,
 * and stay there however often their tasks are published and taken back. Beyond that they wait in private pages.
 */
export class InputStore {
  private pages: SharedPages | undefined;
  private largePages: SharedPages | undefined;
  private privatePage: Page | undefined = undefined;
  /** Inputs tend to be alike, so the last one's size says when to turn the page. */
  private lastBytes = 0;
  /** The `packed` of these tasks describes the input, but its buffers are detached. */
  private readonly posted = new Map<ThreadTask, PostedInput>();

  constructor(window: SharedArrayBuffer) {
    const memory = new Memory(window);
    this.pages = new SharedPages(memory, FIRST_PAGE_OFFSET, PAGE_COUNT, PAGE_BYTES);
    this.largePages = new SharedPages(memory, FIRST_LARGE_PAGE_OFFSET, LARGE_PAGE_COUNT, LARGE_PAGE_BYTES);
  }

  store(task: ThreadTask, value: unknown, transfer: readonly Transferable[] | undefined): void {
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
        task.page = page;
        task.offset = start;
        task.length = task.inputBytes = this.lastBytes = end - start;
      } else this.storePacked(task, result, transfer !== undefined);
    } finally {
      page.cursor = end;
      // With other users the page needs no more than this, which cannot overflow the stack.
      if (end === start && page.users > 1) page.users--;
      else if (end === start) page.leave();
    }
  }

  /** Detaches the caller's objects from an input that has to wait. */
  keep(task: ThreadTask): void {
    const transfer = task.takeTransferList();
    if (transfer === undefined) return;
    const { packed } = task;
    if (packed !== undefined && PostedInput.suits(packed)) this.posted.set(task, new PostedInput(packed, transfer));
    else takeOwnership(packed, transfer);
  }

  isPosted(task: ThreadTask): boolean {
    return this.posted.has(task);
  }

  /** What sending the input would take from the owner. With `keepsBuffers`, buffers are copied instead. */
  movedBy(task: ThreadTask, keepsBuffers: boolean): Transferable[] | undefined {
    const transfer = task.packed?.transfer;
    const moved = keepsBuffers ? transfer?.filter((item) => !isArrayBuffer(item)) : transfer;
    return moved?.length ? moved : undefined;
  }

  /** Has `post` send the input to a thread, and notes the delivery. Throws what `post` throws. */
  send(
    task: ThreadTask,
    keepsBuffers: boolean,
    post: (input: PackedValue, moved: Transferable[] | undefined) => void,
  ): void {
    if (keepsBuffers) this.keep(task);
    const input = this.packedOf(task);
    const send = (): void => {
      const moved = this.movedBy(task, keepsBuffers);
      post(input, moved);
      task.delivery = moved === undefined ? 'copied' : 'moved';
    };
    const callersOwn = task.takeTransferList();
    if (callersOwn === undefined) send();
    else sendOwned(input, callersOwn, send);
  }

  /** Moves the input to shared memory, if it is not there. False if it cannot go there. */
  share(task: ThreadTask): boolean {
    return task.page?.shared !== undefined || this.moveToShared(task);
  }

  private moveToShared(task: ThreadTask): boolean {
    const bytes = this.plainBytes(task);
    if (bytes === undefined) return false;
    const page = this.sharedRoom(bytes.length);
    if (page !== undefined) this.move(task, bytes, page);
    return page !== undefined;
  }

  holdsScarcePage(task: ThreadTask): boolean {
    return task.page?.shared === this.pages && this.pages!.free.length <= RESERVED_PAGES;
  }

  /** For a task that goes back to the queue, where it may stay for long. */
  unshare(task: ThreadTask): void {
    const bytes = this.plainBytes(task)!;
    this.move(task, bytes, this.privateRoom(bytes.length));
  }

  /** The input in a form that a message can carry. */
  packedOf(task: ThreadTask): PackedValue {
    if (this.posted.size > 0) this.takePosted(task);
    if (task.packed !== undefined) return task.packed;
    const bytes = snapshot(task.page!.memory, task.offset, task.length);
    return { bytes, attachments: undefined, transfer: undefined, size: bytes.length };
  }

  /** A copy that shares no buffer with what is stored. */
  read(task: ThreadTask): unknown {
    if (task.page !== undefined) return decode(task.page.memory, task.offset);
    const packed = this.packedOf(task);
    return unpack({
      ...packed,
      attachments: packed.attachments?.map((item) => (isArrayBuffer(item) ? cloneByHost(item, []) : item)),
    });
  }

  release(task: ThreadTask): void {
    if (task.packed !== undefined) this.takePosted(task);
    task.page?.leave();
    task.page = undefined;
    task.packed = undefined;
  }

  /** Lets go of the shared memory. A policy may still have an input stored after that. */
  close(): void {
    this.pages = this.largePages = this.privatePage = undefined;
  }

  private storePacked(task: ThreadTask, packed: PackedValue, hasTransfer: boolean): void {
    task.packed = packed;
    task.inputBytes = packed.size;
    this.lastBytes = Math.min(hasTransfer ? packed.bytes.length : packed.size, LARGE_PAGE_BYTES);
  }

  private takePosted(task: ThreadTask): void {
    task.packed = this.posted.get(task)?.take() ?? task.packed;
    this.posted.delete(task);
  }

  private plainBytes({ page, offset, length, packed }: ThreadTask): Uint8Array | undefined {
    if (page !== undefined) return new Uint8Array(page.memory.bytes.buffer, offset, length);
    return packed!.attachments === undefined ? memoryOf(packed!).bytes.subarray(0, packed!.bytes.length) : undefined;
  }

  private move(task: ThreadTask, bytes: Uint8Array, page: Page): void {
    const offset = page.cursor;
    copyBytes(bytes, page.memory.bytes, offset);
    const end = alignUp(offset + bytes.length);
    // The last call, so that a stack overflow leaves the input whole in one place or the other.
    this.release(task);
    page.cursor = end;
    page.users++;
    task.page = page;
    task.offset = offset;
    task.length = bytes.length;
  }

  private sharedRoom(bytes: number): Page | undefined {
    if (bytes <= PAGE_BYTES) return this.pages?.room(bytes);
    return bytes <= LARGE_PAGE_BYTES ? this.largePages?.room(bytes) : undefined;
  }

  /** Where to encode an input that is likely to take `bytes`. */
  private roomToEncode(bytes: number): Page {
    const large = bytes > PAGE_BYTES ? this.sharedRoom(bytes) : undefined;
    if (large !== undefined) return large;
    if (this.pages !== undefined && this.pages.free.length > RESERVED_PAGES)
      return this.pages.room(bytes > PAGE_BYTES ? 64 : bytes)!;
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
