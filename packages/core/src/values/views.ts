// What JavaScript tells only indirectly about buffers and their views.

import {
  byteLengthOf,
  dataViews,
  globalsNamed,
  maxByteLengthOf,
  NativeUint8Array,
  resize,
  typedArrayAt,
  typedArrayName,
  typedArrays,
} from '../platform/built-ins.js';
import { VIEW_CLASSES } from './format.js';

interface ViewClass {
  new (buffer: ArrayBufferLike, byteOffset: number, length?: number): object;
  new (source: object): object;
  BYTES_PER_ELEMENT?: number;
}

/** In the order of `VIEW_CLASSES`. */
export const viewClasses = globalsNamed<ViewClass>(VIEW_CLASSES.filter((name) => name !== 'Buffer'));

export function elementSizeOf(classIndex: number): number {
  return viewClasses[classIndex]?.BYTES_PER_ELEMENT ?? 1;
}

export function isDetached(buffer: ArrayBuffer): boolean {
  if (byteLengthOf(buffer) > 0) return false;
  try {
    new NativeUint8Array(buffer);
    return false;
  } catch {
    return true;
  }
}

/** The length of a view in bytes, or undefined if its buffer was detached or has shrunk past it. */
export function lengthOfView(view: ArrayBufferView): number | undefined {
  try {
    // Such a DataView throws when asked for its length. Such a typed array says 0, and throws when it is read.
    if (typedArrayName(view) === undefined) return dataViews.byteLength(view);
    const byteLength = typedArrays.byteLength(view);
    if (byteLength === 0) typedArrayAt(view, 0);
    return byteLength;
  } catch {
    return undefined;
  }
}

/** Whether a view that ends at `end` follows the length of its buffer. Only resizing the buffer for a moment shows it. */
export function tracksLength(view: ArrayBufferView, buffer: ArrayBuffer, end: number, elementSize: number): boolean {
  const byteLength = lengthOfView(view)!;
  const longer = end + elementSize;
  if (longer <= byteLengthOf(buffer)) return false;
  if (longer <= maxByteLengthOf(buffer)) return whileResized(buffer, longer, () => lengthOfView(view)! > byteLength);
  // An empty view with no room to grow behaves the same either way.
  return byteLength > 0 && whileResized(buffer, end - 1, () => lengthOfView(view) !== undefined);
}

/** Runs `action` with `buffer` at another length, then restores its length and its bytes. */
export function whileResized<Result>(buffer: ArrayBuffer, length: number, action: () => Result): Result {
  const byteLength = byteLengthOf(buffer);
  const cut = new NativeUint8Array(buffer).slice(length);
  resize(buffer, length);
  const result = action();
  resize(buffer, byteLength);
  new NativeUint8Array(buffer).set(cut, byteLength - cut.length);
  return result;
}
