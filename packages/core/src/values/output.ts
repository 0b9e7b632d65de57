import { aligned, SHORT_STRING_LENGTH, Tag } from './format.js';
import { MAX_VALUE_BYTES } from './limits.js';
import { copyBytes, Memory, NO_MEMORY, privateCopy, rangeOf } from './memory.js';
import type { Parcel, Transferable } from './parcel.js';
import { Refusal } from './refusal.js';

/** Data of this size travels beside the bytes, where it is copied once instead of twice. */
export const LARGE_BYTES = 256 * 1024;

const SCRATCH_BYTES = 64 * 1024;
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

/** Writes primitives to a target, and moves to private memory when the target is full. */
export class Output {
  memory = NO_MEMORY;
  bytes = NO_MEMORY.bytes;
  view = NO_MEMORY.view;
  start = 0;
  position = 0;
  limit = 0;
  private spilled = false;
  private scratch: Memory | undefined = undefined;
  private attachments: unknown[] | undefined = undefined;
  private moved: Transferable[] | undefined = undefined;
  private copiedBytes = 0;
  private movedBytes = 0;

  open(memory: Memory, start: number, limit: number): void {
    if (memory !== this.memory) this.use(memory);
    this.start = start;
    this.position = start;
    this.limit = limit;
  }

  /** The end offset if the whole value is in the target, and otherwise a parcel. */
  result(): number | Parcel {
    if (!this.spilled && this.attachments === undefined) return this.position;
    const { buffer } = privateCopy(this.written());
    if (buffer.byteLength >= LARGE_BYTES) this.move(buffer, 0);
    const size = buffer.byteLength + this.copiedBytes + this.movedBytes;
    return { bytes: new Uint8Array(buffer), attachments: this.attachments, transfer: this.moved, size };
  }

  /** Call this after every `open`, whatever happened in between. */
  close(): void {
    this.use(NO_MEMORY);
    this.spilled = false;
    this.attachments = undefined;
    this.moved = undefined;
    this.copiedBytes = 0;
    this.movedBytes = 0;
  }

  /** Claims `count` bytes and returns their offset. It may replace `bytes` and `view`, so read those afterwards. */
  claim(count: number): number {
    if (this.position + count > this.limit) this.grow(count);
    const offset = this.position;
    this.position = offset + count;
    return offset;
  }

  claimAligned(count: number): number {
    const padding = aligned(this.position) - this.position;
    return this.claim(padding + count) + padding;
  }

  tag(tag: Tag): void {
    const offset = this.claim(1);
    this.bytes[offset] = tag;
  }

  /** A tag and the 32 bits that follow it. */
  tagged(tag: Tag, integer: number): void {
    const offset = this.claim(5);
    this.bytes[offset] = tag;
    this.view.setInt32(offset + 1, integer, true);
  }

  taggedFloat(tag: Tag, number: number): void {
    const offset = this.claim(9);
    this.bytes[offset] = tag;
    this.view.setFloat64(offset + 1, number, true);
  }

  number(number: number): void {
    if (isInt32(number)) this.tagged(Tag.Int32, number);
    else this.taggedFloat(Tag.Float64, number);
  }

  string(text: string): void {
    const { length } = text;
    if (length > SHORT_STRING_LENGTH) {
      this.longString(text);
      return;
    }
    const offset = this.claim(2 + length);
    const { bytes } = this;
    bytes[offset] = Tag.ShortLatin1;
    bytes[offset + 1] = length;
    for (let index = 0; index < length; index++) {
      const unit = text.charCodeAt(index);
      if (unit > 0xff) {
        this.position = offset;
        this.utf16(text);
        return;
      }
      bytes[offset + 2 + index] = unit;
    }
  }

  private longString(text: string): void {
    const { length } = text;
    if (length >= LARGE_BYTES) {
      this.countCopy(length);
      this.attach(Tag.AttachedString, text);
    } else if (BEYOND_LATIN1.test(text)) {
      this.utf16(text);
    } else {
      this.tagged(Tag.Latin1, length);
      const offset = this.claim(length);
      this.bytes.latin1Write(text, offset, length);
    }
  }

  /** UTF-16 keeps lone surrogates, and is V8's own form, so neither side converts anything. */
  private utf16(text: string): void {
    const { length } = text;
    this.tagged(Tag.Utf16, length);
    const offset = this.claimAligned(2 * length);
    if (length > SHORT_STRING_LENGTH) this.bytes.ucs2Write(text, offset, 2 * length);
    else
      for (let index = 0; index < length; index++)
        this.view.setUint16(offset + 2 * index, text.charCodeAt(index), true);
  }

  binary(tag: Tag, data: Uint8Array): void {
    this.tagged(tag, data.length);
    const offset = this.claimAligned(data.length);
    copyBytes(data, this.bytes, offset);
  }

  attach(tag: Tag, attachment: unknown): void {
    this.attachments ??= [];
    this.tagged(tag, this.attachments.push(attachment) - 1);
  }

  /** Puts an attachment on the parcel's transfer list. `byteLength` is what `countCopy` has not counted. */
  move(attachment: Transferable, byteLength: number): void {
    this.moved ??= [];
    this.moved.push(attachment);
    this.movedBytes += byteLength;
  }

  /** Call this before making a copy that will be attached. */
  countCopy(byteLength: number): void {
    this.checkRoomFor(byteLength);
    this.copiedBytes += byteLength;
  }

  private checkRoomFor(byteLength: number): void {
    if (this.position - this.start + this.copiedBytes + byteLength <= MAX_VALUE_BYTES) return;
    throw new Refusal('data', `a value may copy at most ${MAX_VALUE_BYTES} bytes; transfer or share large buffers`);
  }

  private grow(count: number): void {
    this.checkRoomFor(count);
    const written = this.written();
    const needed = written.length + count;
    let next: Memory;
    if (needed <= SCRATCH_BYTES) {
      this.scratch ??= allocate(SCRATCH_BYTES);
      next = this.scratch;
    } else {
      // Pages that are never written cost nothing, so growing fast saves copies for free.
      next = allocate(Math.min(4 * needed, MAX_VALUE_BYTES - this.copiedBytes));
    }
    copyBytes(written, next.bytes, 0);
    this.open(next, 0, next.bytes.length);
    this.position = written.length;
    this.spilled = true;
  }

  private written(): Uint8Array {
    return rangeOf(this.memory, this.start, this.position - this.start);
  }

  private use(memory: Memory): void {
    this.memory = memory;
    this.bytes = memory.bytes;
    this.view = memory.view;
  }
}

export function isInt32(number: number): boolean {
  return (number | 0) === number && (number !== 0 || 1 / number > 0);
}

function allocate(byteLength: number): Memory {
  return new Memory(Buffer.allocUnsafeSlow(byteLength).buffer);
}
