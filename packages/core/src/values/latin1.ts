import { Tag } from './format.js';
import type { Memory } from './memory.js';

/** `Tag.Latin1` and the length. */
export const LATIN1_HEADER_BYTES = 5;

const BEYOND_LATIN1 = /[\u0100-\uffff]/;

/** Immediate for a string that V8 holds in single bytes. */
export function isLatin1(text: string): boolean {
  return !BEYOND_LATIN1.test(text);
}

/** V8 keeps the last text that matched alive, as `RegExp.input`. */
export function forgetLastMatch(): void {
  BEYOND_LATIN1.test('\u0100');
}

/** Returns the end offset. */
export function writeLatin1(text: string, { bytes, view }: Memory, offset: number): number {
  const start = offset + LATIN1_HEADER_BYTES;
  bytes[offset] = Tag.Latin1;
  view.setInt32(offset + 1, text.length, true);
  return start + bytes.latin1Write(text, start, text.length);
}

/** Reads the string whose tag is at `offset`. */
export function readLatin1({ bytes, view }: Memory, offset: number): string {
  const start = offset + LATIN1_HEADER_BYTES;
  return bytes.latin1Slice(start, start + view.getInt32(offset + 1, true));
}
