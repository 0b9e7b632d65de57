import { aligned, BUNDLE_LENGTH, SHORT_STRING_LENGTH, Tag } from './format.js';
import { forgetLastMatch, isLatin1, LATIN1_HEADER_BYTES, writeLatin1 } from './latin1.js';
import { MAX_VALUE_BYTES } from './limits.js';
import { copyBytes, MEDIUM_BYTES, Memory, rangeOf } from './memory.js';
import { type PackedValue, snapshot, type Transferable } from './packed-value.js';
import { Refusal } from './refusal.js';

/** From here, saving a copy pays for a thread's asking for its input. */
const WORTH_ASKING_BYTES = 600 * 1024;
const LARGE_BYTES = 256 * 1024;
const HUGE_ENCODING_BYTES = 1024 * 1024;

/** From this length Node makes strings outside V8's heap, in memory that is used again. A message's are in fresh pages. */
const EXTERNAL_STRING_LENGTH = 1024 * 1024;

const SCRATCH_BYTES = 64 * 1024;

/** A bundle costs a call into Node on each side, which pays from about the third string that is not tiny. */
const STRINGS_BEFORE_BUNDLING = 2;
const SHORTEST_PIECE = 5;
const LONGEST_PIECE = 255;
/** Joining costs twice as much for text beyond Latin-1. */
const LONGEST_WIDE_PIECE = 64;

/** What only a value that becomes a parcel needs. */
interface Extras extends Pick<PackedValue, 'attachments' | 'transfer'> {
  copiedBytes: number;
  movedBytes: number;
  scratch: Memory | undefined;
}

/** Taken while in use, because a getter may encode another value. */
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
  declare private extras: Extras | undefined;
  declare private stringCount: number;
  declare private longestPiece: number;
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
    this.extras = undefined;
    this.stringCount = 0;
    this.longestPiece = LONGEST_PIECE;
    this.bundle = '';
    this.bundleLink = 0;
  }

  /** The end offset if the whole value is in the target, and otherwise a parcel. */
  finish(): number | PackedValue {
    if (this.bundle !== '') this.closeBundle();
    if (this.extras === undefined) return this.position;
    const bytes = snapshot(this.memory, this.start, this.position - this.start);
    if (bytes.length >= LARGE_BYTES) this.move((bytes as Uint8Array<ArrayBuffer>).buffer, 0);
    const { attachments, transfer, copiedBytes, movedBytes, scratch } = this.extras;
    idleScratch ??= scratch;
    return { bytes, attachments, transfer, size: bytes.length + copiedBytes + movedBytes };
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
    if (length < SHORTEST_PIECE || length > this.longestPiece || ++this.stringCount <= STRINGS_BEFORE_BUNDLING) {
      this.wholeString(text);
      return;
    }
    if (this.bundle === '') {
      this.tagged(Tag.FirstPiece, 0);
      this.bundleLink = this.position - 4 - this.start;
    }
    const offset = this.claim(2);
    this.bytes[offset] = Tag.Piece;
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
    const isWide = !isLatin1(text);
    // A message copies a string twice, so the target is better wherever it has room.
    if (this.wouldOverflow(isWide ? 2 * length : length)) {
      this.attachString(text, isWide);
    } else if (isWide) {
      this.utf16(text);
    } else {
      const offset = this.claim(LATIN1_HEADER_BYTES + length);
      writeLatin1(text, this.memory, offset);
    }
  }

  private attachString(text: string, isWide: boolean): void {
    const size = isWide ? 2 * text.length : text.length;
    if (isWide) forgetLastMatch();
    this.countCopy(size);
    if (text.length < EXTERNAL_STRING_LENGTH) {
      this.attach(Tag.AttachedString, text);
      return;
    }
    const copy = Buffer.allocUnsafeSlow(size);
    copy.write(text, isWide ? 'utf16le' : 'latin1');
    this.attach(isWide ? Tag.AttachedUtf16 : Tag.AttachedLatin1, copy.buffer);
    this.move(copy.buffer, 0);
  }

  /** UTF-16 keeps lone surrogates, and is V8's own form, so neither side converts anything. */
  private utf16(text: string): void {
    const { length } = text;
    this.longestPiece = LONGEST_WIDE_PIECE;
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

  /** Whether binary data of this size should travel beside the bytes, where it is copied less often. */
  isBetterAttached(size: number): boolean {
    return size >= (this.memory.hasCheapMessages ? MEDIUM_BYTES : WORTH_ASKING_BYTES) || this.wouldOverflow(size);
  }

  /** Whether data is large, or adds to much, and the target has no room for it. */
  private wouldOverflow(size: number): boolean {
    if (size < MEDIUM_BYTES || this.position + size + 32 <= this.limit) return false;
    return size >= LARGE_BYTES || this.position - this.start >= HUGE_ENCODING_BYTES;
  }

  attach(tag: Tag, attachment: unknown): void {
    const extras = this.needExtras();
    extras.attachments ??= [];
    this.tagged(tag, extras.attachments.push(attachment) - 1);
  }

  /** Puts an attachment on the parcel's transfer list. `byteLength` is what `countCopy` has not counted. */
  move(attachment: Transferable, byteLength: number): void {
    const extras = this.needExtras();
    extras.transfer ??= [];
    extras.transfer.push(attachment);
    extras.movedBytes += byteLength;
  }

  /** Call this before making a copy that will be attached. */
  countCopy(byteLength: number): void {
    this.checkRoomFor(byteLength);
    this.needExtras().copiedBytes += byteLength;
  }

  private needExtras(): Extras {
    this.extras ??= { attachments: undefined, transfer: undefined, copiedBytes: 0, movedBytes: 0, scratch: undefined };
    return this.extras;
  }

  private checkRoomFor(byteLength: number): void {
    if (this.position - this.start + this.needExtras().copiedBytes + byteLength <= MAX_VALUE_BYTES) return;
    throw new Refusal('data', `a value may copy at most ${MAX_VALUE_BYTES} bytes; transfer or share large buffers`);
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
      next = allocate(Math.min(4 * (length + count), MAX_VALUE_BYTES - extras.copiedBytes));
    }
    if (length > 0) copyBytes(this.written(), next.bytes, 0);
    this.memory = next;
    this.bytes = next.bytes;
    this.view = next.view;
    this.start = 0;
    this.position = length;
    this.limit = next.bytes.length;
  }

  private written(): Uint8Array {
    return rangeOf(this.memory, this.start, this.position - this.start);
  }
}

export function isInt32(number: number): boolean {
  return (number | 0) === number && (number !== 0 || 1 / number > 0);
}

function allocate(byteLength: number): Memory {
  return new Memory(Buffer.allocUnsafeSlow(byteLength).buffer);
}
