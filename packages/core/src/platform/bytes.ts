// Node's Buffer, as the copying of values uses it.

import { Buffer } from 'node:buffer';
import { isAncestorOf } from './built-ins.js';

/** A Buffer, with the methods behind `write` and `toString`. They skip the parsing of arguments and encoding names. */
export interface Bytes extends Buffer {
  latin1Write(text: string, offset: number, length: number): number;
  ucs2Write(text: string, offset: number, length: number): number;
  latin1Slice(start: number, end: number): string;
  ucs2Slice(start: number, end: number): string;
}

const from = Buffer.from.bind(Buffer) as (...source: unknown[]) => Bytes;

/** A Buffer that is a view of `buffer`. */
export const bytesOf: (buffer: ArrayBufferLike, byteOffset?: number, length?: number) => Bytes = from;

export const utf8Of: (text: string) => Bytes = from;

export const utf8Length: (text: string) => number = Buffer.byteLength;

/** A Buffer that is alone in its ArrayBuffer, and is not zeroed. */
export const allocateBytes = Buffer.allocUnsafeSlow as (length: number) => Bytes & { buffer: ArrayBuffer };

export function isBuffer(array: object): boolean {
  return isAncestorOf(Buffer.prototype, array);
}

/** The size of the ArrayBuffer that small Buffers share. */
export function bufferPoolBytes(): number {
  return Buffer.poolSize;
}

/** Below this, the call into Node costs more than the faster copy saves. */
const NATIVE_COPY_BYTES = 1024;

/** Copies all of `source` to `target` at `offset`. They must not overlap. */
export function copyBytes(source: Uint8Array, target: Buffer, offset: number): void {
  // `fill` is a plain memcpy on every Node version, where `set` copies shared memory with atomic loads and stores.
  if (source.length >= NATIVE_COPY_BYTES) target.fill(source, offset, offset + source.length);
  else target.set(source, offset);
}
