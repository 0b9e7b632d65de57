import { matcher } from '../platform/built-ins.js';
import { allocateBytes, copyBytes, utf8Length } from '../platform/bytes.js';
import type { Transferable } from '../platform/host-objects.js';
import { aligned, BUNDLE_LENGTH, Tag } from './format.js';
import { MAX_VALUE_BYTES } from './limits.js';
import { Memory, rangeOf } from './memory.js';
import { type PackedValue, snapshot } from './packed-value.js';
import { describe, ONLY_IN_PROCESS, Refusal } from './refusal.js';

/** From this size, data is attached if its message is cheap, or if the target has no room for it. */
export const MEDIUM_BYTES = 24 * 1024;
/** From this size, binary data is always attached: the copy that this saves costs more than asking for a message. */
const LARGE_BYTES = 600 * 1024;
/** A value that outgrows its target goes on in a buffer of this size, which is used again. */
const SCRATCH_BYTES = 64 * 1024;

/** Up to this length, a loop writes a string faster than a call into Node does. */
export const SHORT_STRING_LENGTH = 24;
/** A bundle costs a call into Node on each side, which pays from about the third string that is not tiny. */
const STRINGS_BEFORE_BUNDLING = 2;
const SHORTEST_IN_BUNDLE = 5;
const LONGEST_IN_BUNDLE = 255;

/** Immediate for a string that V8 holds in single bytes, but its first use costs about a millisecond. */
const hasWideCharacter = matcher('[^\\0-\\xff]');
/** Counting the bytes of this much text takes as long, so a short-lived process never pays for the pattern. */
let charactersToCount = 1_000_000;

export function isBeyondLatin1(text: string): boolean {
  if (charactersToCount > text.length) {
    charactersToCount -= text.length;
    if (utf8Length(text) === text.length) return false;
  }
  return hasWideCharacter(text);
}

/** False for -0. */
export function isInt32(number: number): boolean {
  return (number | 0) === number && (number !== 0 || 1 / number > 0);
}

/** What only a value that does not stay in its target needs. */
interface Extras extends Pick<PackedValue, 'attachments' | 'transfer'> {
  /** The bytes of attachments that are copies, which count towards the limit. */
  copiedBytes: number;
  /** The bytes of the other attachments. */
  heldBytes: number;
  scratch: Memory | undefined;
}

/** Undefined while in use, because a getter may encode another value. */
let idleScratch: Memory | undefined;

/**
 * Writes the primitives of one value to a target, and moves to private memory when the target is full.
 *
 * Here and in the other classes that are made once a value, fields are `declare`d and set in the constructor. Real
 * class fields run in a function of their own, which doubles the cost of a tiny value.
 */
export class Output {
  declare memory: Memory;
  declare bytes: Memory['bytes'];
  declare view: DataView;
  declare start: number;
  declare position: number;
  declare limit: number;
  declare maxBytes: number;
  /** False if the bytes must hold the whole value, as when they are stored. */
  declare mayAttach: boolean;
  declare private extras: Extras | undefined;
  declare private stringCount: number;
  /** The short strings that have been announced, and are yet to be written as one. */
  declare private bundle: string;
  /** Where the distance to the open bundle goes, counted from `start`. */
  declare private bundleLink: number;

  constructor(memory: Memory, start: number, limit: number) {
    this.memory = memory;
    this.bytes = memory.bytes;
    this.view = memory.view;
    this.start = start;
    this.position = start;
    this.limit = limit;
    this.maxBytes = MAX_VALUE_BYTES;
    this.mayAttach = true;
    this.extras = undefined;
    this.stringCount = 0;
    this.bundle = '';
    this.bundleLink = 0;
  }

  /** The end offset if the whole value is in the target, and otherwise a packed value. */
  finish(): number | PackedValue {
    if (this.bundle !== '') this.closeBundle();
    if (this.extras === undefined) return this.position;
    const bytes = snapshot(this.memory, this.start, this.position - this.start);
    if (bytes.length > SCRATCH_BYTES) this.move((bytes as Uint8Array<ArrayBuffer>).buffer);
    const { attachments, transfer, copiedBytes, heldBytes, scratch } = this.extras;
    idleScratch ??= scratch;
    return { bytes, attachments, transfer, size: bytes.length + copiedBytes + heldBytes };
  }

  /** Claims `count` bytes and returns their offset. It may replace `bytes` and `view`, so read those afterwards. */
  claim(count: number): number {
    if (this.position + count > this.limit) this.grow(count);
    const offset = this.position;
    this.position = offset + count;
    return offset;
  }

  /** The padding is zeroed, so that stored bytes hold nothing of an earlier value. */
  private claimAligned(count: number): number {
    const padding = aligned(this.position) - this.position;
    const offset = this.claim(padding + count);
    for (let index = 0; index < padding; index++) this.bytes[offset + index] = 0;
    return offset + padding;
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
    if (length < SHORTEST_IN_BUNDLE || length > LONGEST_IN_BUNDLE || ++this.stringCount <= STRINGS_BEFORE_BUNDLING) {
      this.wholeString(text);
      return;
    }
    if (this.bundle === '') {
      this.tagged(Tag.FirstInBundle, 0);
      this.bundleLink = this.position - 4 - this.start;
    }
    const offset = this.claim(2);
    this.bytes[offset] = Tag.InBundle;
    this.bytes[offset + 1] = length;
    this.bundle += text;
    if (this.bundle.length >= BUNDLE_LENGTH) this.closeBundle();
  }

  private closeBundle(): void {
    const link = this.start + this.bundleLink;
    this.view.setInt32(link, this.position - link, true);
    this.wholeString(this.bundle);
    this.bundle = '';
  }

  private wholeString(text: string): void {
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
    const isWide = isBeyondLatin1(text);
    const size = isWide ? 2 * length : length;
    // A message copies a string twice, so the target is better wherever it has room.
    if (this.wouldOverflow(size)) {
      this.countCopy(size);
      this.attach(Tag.AttachedString, text);
    } else if (isWide) {
      this.utf16(text);
    } else {
      this.tagged(Tag.Latin1, length);
      const offset = this.claim(length);
      this.bytes.latin1Write(text, offset, length);
    }
  }

  /** UTF-16 keeps lone surrogates, and is V8's own form, so neither side converts anything. */
  private utf16(text: string): void {
    this.tagged(Tag.Utf16, text.length);
    const offset = this.claimAligned(2 * text.length);
    this.bytes.ucs2Write(text, offset, 2 * text.length);
  }

  binary(tag: Tag, data: Uint8Array): void {
    this.tagged(tag, data.length);
    const offset = this.claimAligned(data.length);
    copyBytes(data, this.bytes, offset);
  }

  /** Whether binary data of this size should travel beside the bytes, where it is copied less often. */
  isBetterAttached(size: number): boolean {
    if (size >= (this.memory.hasCheapMessages ? MEDIUM_BYTES : LARGE_BYTES)) return this.mayAttach;
    return this.wouldOverflow(size);
  }

  /** Whether data is large, or adds to much, and the target has no room for it. */
  private wouldOverflow(size: number): boolean {
    if (size < MEDIUM_BYTES || this.position + size + 32 <= this.limit) return false;
    return this.mayAttach && this.position - this.start + size >= LARGE_BYTES;
  }

  /** Sends something beside the bytes. `heldBytes` is the memory that it keeps alive, unless `countCopy` counted that. */
  attach(tag: Tag, attachment: unknown, heldBytes = 0): void {
    if (!this.mayAttach) throw new Refusal(describe(attachment), ONLY_IN_PROCESS);
    const extras = this.needExtras();
    extras.heldBytes += heldBytes;
    extras.attachments ??= [];
    this.tagged(tag, extras.attachments.push(attachment) - 1);
  }

  /** Puts an attachment on the transfer list of the packed value. */
  move(attachment: Transferable): void {
    const extras = this.needExtras();
    extras.transfer ??= [];
    extras.transfer.push(attachment);
  }

  /** Call this before making a copy that will be attached. */
  countCopy(byteLength: number): void {
    this.checkRoomFor(byteLength);
    this.needExtras().copiedBytes += byteLength;
  }

  private needExtras(): Extras {
    this.extras ??= { attachments: undefined, transfer: undefined, copiedBytes: 0, heldBytes: 0, scratch: undefined };
    return this.extras;
  }

  private checkRoomFor(byteLength: number): void {
    if (this.position - this.start + this.needExtras().copiedBytes + byteLength <= this.maxBytes) return;
    const advice = this.mayAttach ? '; transfer or share large buffers' : '';
    throw new Refusal('data', `a value may copy at most ${this.maxBytes} bytes${advice}`);
  }

  private grow(count: number): void {
    this.checkRoomFor(count);
    const extras = this.needExtras();
    const length = this.position - this.start;
    let next: Memory;
    if (length + count <= SCRATCH_BYTES) {
      next = idleScratch ?? allocate(SCRATCH_BYTES);
      extras.scratch = next;
      idleScratch = undefined;
    } else {
      // Pages that are never written cost nothing, so growing fast saves copies for free.
      next = allocate(Math.min(4 * (length + count), this.maxBytes - extras.copiedBytes));
    }
    if (length > 0) copyBytes(rangeOf(this.memory, this.start, length), next.bytes, 0);
    this.memory = next;
    this.bytes = next.bytes;
    this.view = next.view;
    this.start = 0;
    this.position = length;
    this.limit = Math.min(next.bytes.length, this.maxBytes);
  }
}

function allocate(byteLength: number): Memory {
  return new Memory(allocateBytes(byteLength).buffer);
}
