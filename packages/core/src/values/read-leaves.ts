import { NO_LENGTH, Tag, VIEW_CLASSES } from './format.js';
import { type Input, MAX_PREALLOCATED_LENGTH, type Reader } from './input.js';
import { arrayBufferOf, privateCopy } from './memory.js';
import { type Resizable, whileResized } from './resizable.js';

interface ViewClass {
  new (buffer: ArrayBufferLike, byteOffset: number, length?: number): object;
  new (source: object): object;
  BYTES_PER_ELEMENT?: number;
}

/** V8 keeps a typed array of up to this size in its heap, until its buffer is asked for. */
const ON_HEAP_BYTES = 64;

const viewClasses = VIEW_CLASSES.map((name) => (globalThis as unknown as Record<string, ViewClass>)[name]);

/** Reads an object that cannot lead back to itself. */
export function readLeaf(reader: Reader, tag: Tag): unknown {
  switch (tag) {
    case Tag.Date:
      return new Date(reader.float64());
    case Tag.Int32List:
      return readIntegers(reader);
    case Tag.Float64List:
      return readFloats(reader);
    case Tag.RegExp:
      return new RegExp(reader.value() as string, reader.value() as string);
    case Tag.Boxed:
      return Object(reader.value());
    case Tag.Buffer:
      return privateCopy(reader.binary());
    case Tag.BufferView:
      return Buffer.from(reader.value() as ArrayBufferLike, reader.value() as number, reader.value() as number);
    case Tag.ArrayBuffer:
      return arrayBufferOf(reader.binary(), reader.value() as number);
    case Tag.View:
      return readView(reader);
    case Tag.Attached:
      return reader.attachment();
    case Tag.AttachedBuffer:
      return Buffer.from(reader.attachment() as ArrayBuffer);
    case Tag.Description:
      return reader.value();
    default:
      throw new Error(`No encoded value starts with the byte ${tag}, found at offset ${reader.position - 1}`);
  }
}

function readView(reader: Reader): object {
  const View = viewClasses[reader.int32()]!;
  const buffer = reader.value() as ArrayBuffer & Resizable;
  const byteOffset = reader.value() as number;
  const byteLength = reader.value() as number;
  const elementSize = View.BYTES_PER_ELEMENT ?? 1;
  if (byteLength !== NO_LENGTH) return new View(buffer, byteOffset, byteLength / elementSize);
  // Node 20 makes such a view only while the buffer holds a whole number of elements.
  const wholeLength = buffer.byteLength - (buffer.byteLength % elementSize);
  return whileResized(buffer, wholeLength, () => new View(buffer, byteOffset));
}

/**
 * A small typed array that has its buffer to itself, made without one, which is ten times as fast. For any other view it
 * reads nothing. Not for a graph, where something else may refer to the buffer.
 */
export function readSmallView(reader: Reader): object | undefined {
  const start = reader.position;
  const View = viewClasses[reader.int32()]!;
  if (View.BYTES_PER_ELEMENT !== undefined && reader.byte() === Tag.ArrayBuffer) {
    const { buffer, byteOffset, length } = reader.binary();
    if (length <= ON_HEAP_BYTES && reader.value() === NO_LENGTH && reader.value() === 0 && reader.value() === length)
      return new View(new View(buffer, byteOffset, length / View.BYTES_PER_ELEMENT));
  }
  reader.position = start;
  return undefined;
}

// Two functions, so that V8 keeps each kind of array unboxed.
function readIntegers(input: Input): number[] {
  const length = input.int32();
  const numbers = new Array<number>(Math.min(length, MAX_PREALLOCATED_LENGTH));
  const offset = input.take(4 * length);
  const { view } = input;
  for (let index = 0; index < length; index++) numbers[index] = view.getInt32(offset + 4 * index, true);
  return numbers;
}

function readFloats(input: Input): number[] {
  const length = input.int32();
  const numbers = new Array<number>(Math.min(length, MAX_PREALLOCATED_LENGTH));
  const offset = input.take(8 * length);
  const { view } = input;
  for (let index = 0; index < length; index++) numbers[index] = view.getFloat64(offset + 8 * index, true);
  return numbers;
}
