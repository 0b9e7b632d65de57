import { types } from 'node:util';
import { NO_LENGTH, Tag, VIEW_CLASSES } from './format.js';
import { arrayBufferOf } from './memory.js';
import { LARGE_BYTES } from './output.js';
import type { Writer } from './writer.js';

/** What ES2024 adds to ArrayBuffer and SharedArrayBuffer. */
export interface Resizable {
  resizable?: boolean;
  growable?: boolean;
  maxByteLength: number;
  resize(byteLength: number): void;
}

const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag)!
  .get as (this: ArrayBufferView) => string | undefined;

/** Whether a view has lost its bytes, because its buffer was detached or has shrunk. */
export function isOutOfBounds(view: ArrayBufferView): boolean {
  try {
    // Each of these throws on such a view: the first for a DataView, the second for a typed array.
    if (view.byteLength === 0) (view as Partial<Uint8Array>).at?.(0);
    return false;
  } catch {
    return true;
  }
}

export function writeView(writer: Writer, view: ArrayBufferView): void {
  if (Buffer.isBuffer(view)) {
    writeBuffer(writer, view);
    return;
  }
  const buffer = view.buffer as ArrayBuffer & Resizable;
  if (buffer.growable) {
    // Only V8 can tell whether this view follows the length of its buffer.
    writer.attach(Tag.Attached, view);
    return;
  }
  writer.tagged(Tag.View, VIEW_CLASSES.indexOf(typedArrayName.call(view) ?? 'DataView'));
  writer.value(buffer);
  writer.number(view.byteOffset);
  writer.number(buffer.resizable && tracksLength(view, buffer) ? NO_LENGTH : view.byteLength);
}

/** A Buffer brings only its own bytes, unless its memory is shared or moves as a whole. */
function writeBuffer(writer: Writer, data: Buffer): void {
  const { buffer } = data;
  const isWhole = writer.moving?.has(buffer) || (!(buffer instanceof ArrayBuffer) && types.isSharedArrayBuffer(buffer));
  if (isWhole) {
    writer.tag(Tag.BufferView);
    writer.value(buffer);
    writer.number(data.byteOffset);
    writer.number(data.length);
  } else if (data.length >= LARGE_BYTES) {
    attachCopy(writer, Tag.AttachedBuffer, data, NO_LENGTH);
  } else {
    writer.binary(Tag.Buffer, data);
  }
}

export function writeArrayBuffer(writer: Writer, buffer: ArrayBuffer & Resizable): void {
  const maxByteLength = buffer.resizable ? buffer.maxByteLength : NO_LENGTH;
  if (writer.moving?.has(buffer)) {
    writer.attach(Tag.Attached, buffer);
    writer.move(buffer, buffer.byteLength);
  } else if (buffer.byteLength >= LARGE_BYTES) {
    attachCopy(writer, Tag.Attached, new Uint8Array(buffer), maxByteLength);
  } else {
    writer.binary(Tag.ArrayBuffer, new Uint8Array(buffer));
    writer.number(maxByteLength);
  }
}

function attachCopy(writer: Writer, tag: Tag, data: Uint8Array, maxByteLength: number): void {
  writer.countCopy(data.length);
  const copy = arrayBufferOf(data, maxByteLength);
  writer.attach(tag, copy);
  writer.move(copy, 0);
}

/** No property says whether a view follows the length of its buffer, so resize the buffer for a moment and see. */
function tracksLength(view: ArrayBufferView, buffer: ArrayBuffer & Resizable): boolean {
  const { byteLength } = buffer;
  const viewLength = view.byteLength;
  const end = view.byteOffset + viewLength;
  const step = (view as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  if (end + step <= byteLength) return false;
  if (end + step <= buffer.maxByteLength) {
    buffer.resize(end + step);
    const grew = view.byteLength > viewLength;
    buffer.resize(byteLength);
    return grew;
  }
  // An empty view with no room to grow behaves the same either way.
  if (viewLength === 0) return false;
  const tail = new Uint8Array(buffer, end - 1).slice();
  buffer.resize(end - 1);
  const shrank = !isOutOfBounds(view);
  buffer.resize(byteLength);
  new Uint8Array(buffer).set(tail, end - 1);
  return shrank;
}
