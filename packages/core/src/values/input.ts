import { fromCharCode } from '../platform/built-ins.js';
import { aligned, BUNDLE_LENGTH, Tag } from './format.js';
import { type Memory, rangeOf } from './memory.js';

/** V8 makes a longer `new Array` a slow hash table, but lets a list grow past this length. */
export const MAX_PREALLOCATED_LENGTH = 2 ** 25;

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
    return this.bytes.latin1Slice(this.take(this.int32()), this.position);
  }

  utf16(): string {
    return this.bytes.ucs2Slice(this.takeAligned(2 * this.int32()), this.position);
  }

  /** Reads ahead to the bundle that the next strings are cut from. */
  openBundle(): void {
    const link = this.position;
    this.position = link + this.int32();
    const tag = this.byte();
    this.bundle = tag === Tag.Utf16 ? this.utf16() : tag === Tag.Latin1 ? this.latin1() : this.shortLatin1();
    this.bundleOffset = 0;
    this.bundleEnd = this.position;
    this.position = link + 4;
  }

  fromBundle(): string {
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
