import {
  byteLengthOf,
  dataViews,
  isArrayBuffer,
  isGrowable,
  isResizable,
  maxByteLengthOf,
  NativeUint8Array,
  typedArrayName,
  typedArrays,
} from '../platform/built-ins.js';
import { isBuffer } from '../platform/bytes.js';
import { NO_LENGTH, Tag, VIEW_CLASSES } from './format.js';
import { arrayBufferOf } from './memory.js';
import { describe } from './refusal.js';
import { elementSizeOf, isDetached, lengthOfView, tracksLength } from './views.js';
import type { Writer } from './writer.js';

export function writeView(writer: Writer, view: ArrayBufferView): void {
  const byteLength = lengthOfView(view);
  if (byteLength === undefined) {
    writer.refuse(describe(view), 'its buffer is detached or has shrunk');
    return;
  }
  let name = typedArrayName(view) ?? 'DataView';
  const getters = name === 'DataView' ? dataViews : typedArrays;
  const buffer = getters.buffer(view);
  const byteOffset = getters.byteOffset(view);
  const isPrivate = isArrayBuffer(buffer);
  if (name === 'Uint8Array' && isBuffer(view)) name = 'Buffer';
  if (name === 'Buffer' && isPrivate && !writer.moving?.has(buffer)) {
    // The rest of its ArrayBuffer may belong to other Buffers, so only its own bytes go.
    const data = new NativeUint8Array(buffer, byteOffset, byteLength);
    if (writer.isBetterAttached(byteLength)) attachCopy(writer, Tag.AttachedBuffer, data, NO_LENGTH);
    else writer.binary(Tag.Buffer, data);
  } else if (name !== 'Buffer' && !isPrivate && isGrowable(buffer)) {
    // Only V8 can tell whether this view follows the length of its shared buffer.
    writer.attach(Tag.Attached, view);
  } else {
    const index = VIEW_CLASSES.indexOf(name);
    const mayTrack = name !== 'Buffer' && isPrivate && isResizable(buffer);
    const tracks = mayTrack && tracksLength(view, buffer, byteOffset + byteLength, elementSizeOf(index));
    writer.tagged(Tag.View, index);
    // `value` would ask Node several times what kind of object this is.
    if (!isPrivate) writer.value(buffer);
    else if (!writer.refersBack(buffer)) writeArrayBuffer(writer, buffer);
    writer.number(byteOffset);
    writer.number(tracks ? NO_LENGTH : byteLength);
  }
}

export function writeArrayBuffer(writer: Writer, buffer: ArrayBuffer): void {
  const byteLength = byteLengthOf(buffer);
  const maxByteLength = isResizable(buffer) ? maxByteLengthOf(buffer) : NO_LENGTH;
  if (byteLength === 0 && isDetached(buffer)) {
    writer.refuse('a detached ArrayBuffer');
  } else if (writer.moving?.has(buffer)) {
    writer.attach(Tag.Attached, buffer, byteLength);
    writer.move(buffer);
  } else if (writer.isBetterAttached(byteLength)) {
    attachCopy(writer, Tag.Attached, new NativeUint8Array(buffer), maxByteLength);
  } else {
    writer.binary(Tag.ArrayBuffer, new NativeUint8Array(buffer));
    writer.number(maxByteLength);
  }
}

function attachCopy(writer: Writer, tag: Tag, data: Uint8Array, maxByteLength: number): void {
  writer.countCopy(data.length);
  const copy = arrayBufferOf(data, maxByteLength);
  writer.attach(tag, copy);
  writer.move(copy);
}
