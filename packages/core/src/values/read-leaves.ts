import { box, NativeArray, NativeDate, NativeRegExp } from '../platform/built-ins.js';
import { bytesOf } from '../platform/bytes.js';
import { NO_LENGTH, Tag, VIEW_CLASSES } from './format.js';
import { type Input, MAX_PREALLOCATED_LENGTH, type Reader } from './input.js';
import { arrayBufferOf, privateCopy } from './memory.js';
import { dataCloneError } from './refusal.js';
import { elementSizeOf, viewClasses, whileResized } from './views.js';

/** V8 copies shared memory with atomic loads. Past this size they cost more than the calls that `privateCopy` makes. */
const MOST_WHOLE_BYTES = 8 * 1024;

/** Reads an object that cannot lead back to itself. */
export function readLeaf(reader: Reader, tag: Tag): unknown {
  switch (tag) {
    case Tag.Date:
      return new NativeDate(reader.float64());
    case Tag.NumberList:
      return readNumbers(reader);
    case Tag.RegExp:
      return new NativeRegExp(reader.value() as string, reader.value() as string);
    case Tag.Boxed:
      return box(reader.value());
    case Tag.Buffer:
      return privateCopy(reader.binary());
    case Tag.ArrayBuffer:
      return arrayBufferOf(reader.binary(), reader.value() as number);
    case Tag.View:
      return readView(reader);
    case Tag.Attached:
      return reader.attachment();
    case Tag.AttachedBuffer:
      return bytesOf(reader.attachment() as ArrayBuffer);
    case Tag.Description:
      return reader.value();
    default:
      throw new Error(`No encoded value starts with the byte ${tag}, found at offset ${reader.position - 1}`);
  }
}

/**
 * Reads a `Tag.View` that is a small typed array over all of a buffer of its own, which V8 allocates and fills in one step,
 * and keeps on its heap if it is tiny. For any other view it reads nothing. Only for a tree: the buffer gets no number.
 */
export function readWholeTypedArray(reader: Reader): object | undefined {
  const { position, view } = reader;
  const View = viewClasses[reader.int32()];
  const elementSize = View?.BYTES_PER_ELEMENT;
  if (elementSize !== undefined && reader.byte() === Tag.ArrayBuffer) {
    const byteLength = reader.int32();
    const byteOffset = view.byteOffset + reader.takeAligned(byteLength);
    // The buffer's maximum length, and then the view's offset and length.
    const isWhole = reader.value() === NO_LENGTH && reader.value() === 0 && reader.value() === byteLength;
    if (isWhole && byteLength <= MOST_WHOLE_BYTES && byteOffset % elementSize === 0) {
      return new View!(new View!(view.buffer, byteOffset, byteLength / elementSize));
    }
  }
  reader.position = position;
  return undefined;
}

function readView(reader: Reader): object {
  const index = reader.int32();
  const buffer = reader.value() as ArrayBuffer;
  const byteOffset = reader.value() as number;
  const byteLength = reader.value() as number;
  if (VIEW_CLASSES[index] === 'Buffer') return bytesOf(buffer, byteOffset, byteLength);
  const View = viewClasses[index];
  if (View === undefined)
    throw dataCloneError(`a ${VIEW_CLASSES[index]} cannot be read: this version of Node has none`);
  const elementSize = elementSizeOf(index);
  if (byteLength !== NO_LENGTH) return new View(buffer, byteOffset, byteLength / elementSize);
  // Node 20 makes such a view only while the buffer holds a whole number of elements.
  const wholeLength = buffer.byteLength - (buffer.byteLength % elementSize);
  return whileResized(buffer, wholeLength, () => new View(buffer, byteOffset));
}

function readNumbers(input: Input): number[] {
  const length = input.int32();
  const numbers = new NativeArray<number>(Math.min(length, MAX_PREALLOCATED_LENGTH));
  const offset = input.take(8 * length);
  const { view } = input;
  for (let index = 0; index < length; index++) numbers[index] = view.getFloat64(offset + 8 * index, true);
  return numbers;
}
