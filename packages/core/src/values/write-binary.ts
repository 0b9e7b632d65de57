import { isSharedArrayBuffer } from 'node:util/types';
import { NO_LENGTH, Tag, VIEW_CLASSES } from './format.js';
import { arrayBufferOf } from './memory.js';
import { type Resizable, tracksLength } from './resizable.js';
import type { Writer } from './writer.js';

const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag)!
  .get as (this: ArrayBufferView) => string | undefined;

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
  const isWhole = writer.moving?.has(buffer) || (!(buffer instanceof ArrayBuffer) && isSharedArrayBuffer(buffer));
  if (isWhole) {
    writer.tag(Tag.BufferView);
    writer.value(buffer);
    writer.number(data.byteOffset);
    writer.number(data.length);
  } else if (writer.isBetterAttached(data.length)) {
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
  } else if (writer.isBetterAttached(buffer.byteLength)) {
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
