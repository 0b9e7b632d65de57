import { aligned, BUNDLE_LENGTH, SHORT_STRING_LENGTH, Tag } from './format.js';
import { LATIN1_HEADER_BYTES, readLatin1 } from './latin1.js';
import { type Memory, rangeOf } from './memory.js';

/** V8 makes a longer `new Array` a slow hash table, but lets a list grow past this length. */
export const MAX_PREALLOCATED_LENGTH = 2 ** 25;

const { fromCharCode } = String;

/** The decoder, as the code for each kind of object sees it. */
export interface Reader extends Input {
  value(): unknown;
  attachment(): unknown;
}

/** Reads what `Output` wrote after a tag. */
export class Input {
  declare readonly memory: Memory;
  declare readonly bytes: Memory['bytes'];
  declare readonly view: DataView;
  declare position: number;
  declare private bundle: string;
  declare private bundleOffset: number;
  declare private bundleEnd: number;

  constructor(memory: Memory, start: number) {
    this.memory = memory;
    this.bytes = memory.bytes;
    this.view = memory.view;
    this.position = start;
    this.bundle = '';
    this.bundleOffset = 0;
    this.bundleEnd = 0;
  }

  /** Steps over `count` bytes and returns their offset. */
  take(count: number): number {
    const offset = this.position;
    this.position = offset + count;
    return offset;
  }

  takeAligned(count: number): number {
    this.position = aligned(this.position);
    return this.take(count);
  }

  byte(): number {
    return this.bytes[this.position++]!;
  }

  int32(): number {
    return this.view.getInt32(this.take(4), true);
  }

  float64(): number {
    return this.view.getFloat64(this.take(8), true);
  }

  shortLatin1(): string {
    const length = this.byte();
    return shortLatin1(this.bytes, this.take(length), length);
  }

  latin1(): string {
    const text = readLatin1(this.memory, this.position - 1);
    this.position += LATIN1_HEADER_BYTES - 1 + text.length;
    return text;
  }

  utf16(): string {
    const length = this.int32();
    const offset = this.takeAligned(2 * length);
    if (length > SHORT_STRING_LENGTH) return this.bytes.ucs2Slice(offset, this.position);
    const units = new Array<number>(length);
    for (let index = 0; index < length; index++) units[index] = this.view.getUint16(offset + 2 * index, true);
    return fromCharCode(...units);
  }

  /** Reads ahead to the bundle that the next pieces are cut from. */
  openBundle(): void {
    const link = this.position;
    this.position = link + this.int32();
    const tag = this.byte();
    this.bundle = tag === Tag.Utf16 ? this.utf16() : tag === Tag.Latin1 ? this.latin1() : this.shortLatin1();
    this.bundleOffset = 0;
    this.bundleEnd = this.position;
    this.position = link + 4;
  }

  piece(): string {
    const start = this.bundleOffset;
    this.bundleOffset = start + this.byte();
    if (this.bundleOffset >= BUNDLE_LENGTH) this.position = this.bundleEnd;
    return this.bundle.substring(start, this.bundleOffset);
  }

  /** A view of the input, which the caller must copy. */
  binary(): Uint8Array {
    const length = this.int32();
    return rangeOf(this.memory, this.takeAligned(length), length);
  }
}

/** One call with a fixed number of arguments is V8's cheapest way to make a flat string. */
// biome-ignore format: a table
function shortLatin1(b: Memory['bytes'], at: number, length: number): string {
  switch (length) {
    case 0: return '';
    case 1: return fromCharCode(b[at]!);
    case 2: return fromCharCode(b[at]!, b[at+1]!);
    case 3: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!);
    case 4: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!);
    case 5: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!);
    case 6: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!, b[at+5]!);
    case 7: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!, b[at+5]!, b[at+6]!);
    case 8: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!, b[at+5]!, b[at+6]!, b[at+7]!);
    case 9: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!, b[at+5]!, b[at+6]!, b[at+7]!,
      b[at+8]!);
    case 10: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!, b[at+5]!, b[at+6]!, b[at+7]!,
      b[at+8]!, b[at+9]!);
    case 11: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!, b[at+5]!, b[at+6]!, b[at+7]!,
      b[at+8]!, b[at+9]!, b[at+10]!);
    case 12: return fromCharCode(b[at]!, b[at+1]!, b[at+2]!, b[at+3]!, b[at+4]!, b[at+5]!, b[at+6]!, b[at+7]!,
      b[at+8]!, b[at+9]!, b[at+10]!, b[at+11]!);
    default: return b.latin1Slice(at, at + length);
  }
}
