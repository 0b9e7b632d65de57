import { Buffer } from 'node:buffer';
import { types } from 'node:util';
import { BULK_BYTES, SEGMENT_HEADER_BYTES, Segment, Tag } from './format.js';

// Taken now, because a program or a task may replace them.
const { getPrototypeOf, keys: keysOf, prototype: objectPrototype } = Object;
const { isArray } = Array;
const { DOMException } = globalThis;

const SCRATCH_BYTES = 4 * BULK_BYTES;

function refuse(what: string): never {
  const message = `${what} cannot be sent to another process. Send its data instead, or use worker threads`;
  throw new DOMException(message, 'DataCloneError');
}

function writeHeader(target: Buffer, segment: Segment, length: number): Buffer {
  target[0] = segment;
  target.writeUInt32LE(length, 1);
  return target;
}

function sameKeys(some: readonly string[], others: readonly string[]): boolean {
  if (some.length !== others.length) return false;
  for (let index = 0; index < some.length; index++) if (some[index] !== others[index]) return false;
  return true;
}

/**
 * Encodes the messages of one stream. Each is plain data in one of a few shapes. Anything else in it is an attachment
 * of a packed value that is bound to its process, and is refused.
 */
export class MessageWriter {
  private readonly scratch = Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  private readonly shapes: string[][] = [];
  private head = this.scratch;
  private end = 0;
  private chunks: Uint8Array[] = [];

  /** The chunks to write, in order. Large ones are the message's own memory. If it throws, the stream is unharmed. */
  encode(message: unknown): Uint8Array[] {
    const { chunks, shapes } = this;
    const knownShapes = shapes.length;
    this.end = SEGMENT_HEADER_BYTES;
    try {
      this.value(message);
      const head = Buffer.allocUnsafe(this.end);
      writeHeader(this.head, Segment.Head, this.end - SEGMENT_HEADER_BYTES).copy(head, 0, 0, this.end);
      chunks.push(head);
      return chunks;
    } catch (error) {
      shapes.length = knownShapes;
      throw error;
    } finally {
      this.head = this.scratch;
      this.chunks = [];
    }
  }

  private value(value: unknown): void {
    if (typeof value === 'number') {
      const offset = this.tag(Tag.Number, 8);
      this.head.writeDoubleLE(value, offset);
    } else if (value === undefined) this.tag(Tag.Undefined);
    else if (value === null) this.tag(Tag.Null);
    else if (typeof value === 'boolean') this.tag(value ? Tag.True : Tag.False);
    else if (typeof value === 'string') this.string(value);
    else if (typeof value === 'object') this.object(value);
    else refuse(`a ${typeof value}`);
  }

  private string(text: string): void {
    const latin1 = Buffer.from(text, 'latin1');
    // A regular expression would tell sooner, but change the caller's `RegExp.$1`. UTF-8 would lose a lone surrogate.
    if (latin1.toString('latin1') === text) this.run(Tag.Latin1, latin1);
    else this.run(Tag.Utf16, Buffer.from(text, 'utf16le'));
  }

  private object(object: object): void {
    if (getPrototypeOf(object) === objectPrototype) this.fields(object as Record<string, unknown>);
    else if (isArray(object)) {
      this.counted(Tag.Array, object.length);
      for (let index = 0; index < object.length; index++) this.value(object[index]);
    } else if (types.isArrayBufferView(object) && types.isSharedArrayBuffer(object.buffer)) refuse('shared memory');
    else if (types.isUint8Array(object)) this.run(Tag.Bytes, object);
    else if (types.isArrayBuffer(object)) {
      const { resizable, maxByteLength } = object as { resizable?: boolean; maxByteLength?: number };
      this.run(Tag.ArrayBuffer, Buffer.from(object));
      this.value(resizable ? maxByteLength : undefined);
    } else refuse(`a ${object.constructor?.name}`);
  }

  private fields(object: Record<string, unknown>): void {
    const keys = keysOf(object);
    const shape = this.shapes.findIndex((known) => sameKeys(known, keys));
    if (shape >= 0) this.counted(Tag.KnownShape, shape);
    else {
      this.shapes.push(keys);
      this.tag(Tag.NewShape);
      this.value(keys);
    }
    for (const key of keys) this.value(object[key]);
  }

  private run(tag: Tag, bytes: Uint8Array): void {
    const { length } = bytes;
    if (length >= BULK_BYTES) {
      this.counted(tag, length);
      this.chunks.push(writeHeader(Buffer.allocUnsafe(SEGMENT_HEADER_BYTES), Segment.Bulk, length), bytes);
    } else {
      const offset = this.counted(tag, length, length);
      this.head.set(bytes, offset);
    }
  }

  private counted(tag: Tag, count: number, room = 0): number {
    const offset = this.tag(tag, 4 + room);
    return this.head.writeUInt32LE(count, offset);
  }

  /** Returns the offset of `room` bytes after the tag. It may replace `head`, so read that afterwards. */
  private tag(tag: Tag, room = 0): number {
    const start = this.end;
    this.end += 1 + room;
    if (this.end > this.head.length) this.head = Buffer.concat([this.head], 2 * this.end);
    this.head[start] = tag;
    return start + 1;
  }
}
