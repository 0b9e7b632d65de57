import type { Memory } from '../values/index.js';

/** A run of memory that is filled from the front and freed as a whole. */
export class Page {
  readonly memory: Memory;
  readonly start: number;
  readonly limit: number;
  /** Undefined for a page of private memory. */
  readonly shared: SharedPages | undefined;
  cursor: number;
  users = 0;

  constructor(memory: Memory, start: number, bytes: number, shared: SharedPages | undefined) {
    this.memory = memory;
    this.start = start;
    this.limit = start + bytes;
    this.shared = shared;
    this.cursor = start;
  }

  leave(): void {
    if (--this.users > 0) return;
    this.cursor = this.start;
    this.shared?.emptied(this);
  }
}

/** The window's pages of one size. */
export class SharedPages {
  /** A stack, so that few pages are ever touched. */
  readonly free: Page[] = [];
  private current: Page;

  constructor(memory: Memory, offset: number, count: number, pageBytes: number) {
    for (let index = count - 1; index >= 0; index--)
      this.free.push(new Page(memory, offset + index * pageBytes, pageBytes, this));
    this.current = this.free.pop()!;
  }

  /** A page with room for `bytes`, which must be no more than a page holds. */
  room(bytes: number): Page | undefined {
    const page = this.current;
    if (page.limit - page.cursor >= bytes) return page;
    // A page with no users is empty and so has room. This one therefore has users, and the last will free it.
    const next = this.free.pop();
    if (next !== undefined) this.current = next;
    return next;
  }

  emptied(page: Page): void {
    if (page !== this.current) this.free.push(page);
  }
}
