import { construct, NativeArrayBuffer, NativeDataView, NativeUint8Array } from '../platform/built-ins.js';
import { allocateBytes, type Bytes, bytesOf, copyBytes } from '../platform/bytes.js';
import { NO_LENGTH } from './format.js';

/** The views through which values are written to a buffer and read from it. */
export class Memory {
  readonly bytes: Bytes;
  readonly view: DataView;
  /** Whether a message reaches the reader of this memory unasked. If so, less data is worth sending as an attachment. */
  hasCheapMessages = false;

  constructor(buffer: ArrayBufferLike, byteOffset = 0, byteLength = buffer.byteLength - byteOffset) {
    this.bytes = bytesOf(buffer, byteOffset, byteLength);
    this.view = new NativeDataView(buffer, byteOffset, byteLength);
  }
}

/** A copy that is alone in its ArrayBuffer. */
export function privateCopy(source: Uint8Array): Bytes & { buffer: ArrayBuffer } {
  const copy = allocateBytes(source.length);
  copyBytes(source, copy, 0);
  return copy;
}

/** A copy as an ArrayBuffer, which is resizable unless `maxByteLength` is `NO_LENGTH`. */
export function arrayBufferOf(source: Uint8Array, maxByteLength: number): ArrayBuffer {
  if (maxByteLength === NO_LENGTH) return privateCopy(source).buffer;
  const buffer: ArrayBuffer = construct(NativeArrayBuffer, [source.length, { maxByteLength }]);
  new NativeUint8Array(buffer).set(source);
  return buffer;
}

/** A view of part of `memory`. Cheaper than `subarray`, which goes through Buffer's constructor. */
export function rangeOf(memory: Memory, start: number, length: number): Uint8Array {
  return new NativeUint8Array(memory.view.buffer, memory.view.byteOffset + start, length);
}
