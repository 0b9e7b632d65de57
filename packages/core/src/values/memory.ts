import { NO_LENGTH } from './format.js';

/** The methods behind `write` and `toString`, which skip the parsing of arguments and encoding names. */
interface TextMethods {
  latin1Write(text: string, offset: number, length: number): number;
  ucs2Write(text: string, offset: number, length: number): number;
  latin1Slice(start: number, end: number): string;
  ucs2Slice(start: number, end: number): string;
}

/** From here, binary data is better off in a message that need not be asked for. */
export const MEDIUM_BYTES = 24 * 1024;

/** The views through which values are written to a buffer and read from it. */
export class Memory {
  readonly bytes: Buffer & TextMethods;
  readonly view: DataView;
  /** Whether a parcel would reach its reader without being asked for. Then even data of medium size is better attached. */
  hasCheapMessages = false;

  constructor(buffer: ArrayBufferLike, byteOffset = 0, byteLength = buffer.byteLength - byteOffset) {
    this.bytes = Buffer.from(buffer, byteOffset, byteLength) as Buffer & TextMethods;
    this.view = new DataView(buffer, byteOffset, byteLength);
  }
}

/** Below this, the call into Node costs more than the faster copy saves. */
const NATIVE_COPY_BYTES = 1024;

/** Copies all of `source` to `target` at `offset`. They must not overlap. */
export function copyBytes(source: Uint8Array, target: Buffer, offset: number): void {
  // `fill` is a plain memcpy on every Node version, where `set` copies shared memory with atomic loads and stores.
  if (source.length >= NATIVE_COPY_BYTES) target.fill(source, offset, offset + source.length);
  else target.set(source, offset);
}

/** A copy that is alone in its ArrayBuffer. */
export function privateCopy(source: Uint8Array): Buffer<ArrayBuffer> {
  const copy = Buffer.allocUnsafeSlow(source.length);
  copyBytes(source, copy, 0);
  return copy;
}

/** A copy as an ArrayBuffer, which is resizable unless `maxByteLength` is `NO_LENGTH`. */
export function arrayBufferOf(source: Uint8Array, maxByteLength: number): ArrayBuffer {
  if (maxByteLength === NO_LENGTH) return privateCopy(source).buffer;
  const buffer: ArrayBuffer = Reflect.construct(ArrayBuffer, [source.length, { maxByteLength }]);
  new Uint8Array(buffer).set(source);
  return buffer;
}

/** A view of part of `memory`. Cheaper than `subarray`, which goes through Buffer's constructor. */
export function rangeOf(memory: Memory, start: number, length: number): Uint8Array {
  return new Uint8Array(memory.view.buffer, memory.view.byteOffset + start, length);
}
