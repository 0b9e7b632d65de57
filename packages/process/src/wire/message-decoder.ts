import { Buffer } from 'node:buffer';
import { BULK_BYTES, Tag } from './format.js';

// Taken now, because a program or a task may replace them.
const { ArrayBuffer: NativeArrayBuffer } = globalThis;
const { construct } = Reflect;

/** Turns the segments of one stream back into messages. */
export class MessageDecoder {
  private readonly shapes: string[][] = [];
  private bulks: Buffer[] = [];
  private nextBulk = 0;
  private head: Buffer = Buffer.alloc(0);
  private position = 0;

  /** `bulk` must be alone in its ArrayBuffer, and becomes part of the next message. */
  addBulk(bulk: Buffer): void {
    this.bulks.push(bulk);
  }

  /** The message shares no memory with `head`. */
  decode(head: Buffer, start: number): unknown {
    this.head = head;
    this.position = start;
    const message = this.value();
    if (this.nextBulk > 0) {
      this.bulks = [];
      this.nextBulk = 0;
    }
    return message;
  }

  private value(): unknown {
    const tag = this.head[this.position++];
    switch (tag) {
      case Tag.Undefined:
        return undefined;
      case Tag.Null:
        return null;
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Number:
        return this.head.readDoubleLE(this.skip(8));
      case Tag.Latin1:
        return this.string('latin1');
      case Tag.Utf16:
        return this.string('utf16le');
      case Tag.Bytes:
        return this.bytes(Buffer.allocUnsafe);
      case Tag.ArrayBuffer:
        return this.arrayBuffer();
      case Tag.Array: {
        const items: unknown[] = [];
        for (let count = this.count(); count > 0; count--) items.push(this.value());
        return items;
      }
      case Tag.NewShape: {
        const keys = this.value() as string[];
        this.shapes.push(keys);
        return this.fields(keys);
      }
      case Tag.KnownShape:
        return this.fields(this.shapes[this.count()]!);
      default:
        throw new Error(`A message has the unknown tag ${tag}`);
    }
  }

  private fields(keys: readonly string[]): object {
    const object: Record<string, unknown> = {};
    for (const key of keys) object[key] = this.value();
    return object;
  }

  private string(encoding: BufferEncoding): string {
    const length = this.count();
    if (length >= BULK_BYTES) return this.bulks[this.nextBulk++]!.toString(encoding);
    return this.head.toString(encoding, this.skip(length), this.position);
  }

  private bytes(allocate: (length: number) => Buffer): Buffer {
    const length = this.count();
    if (length >= BULK_BYTES) return this.bulks[this.nextBulk++]!;
    const bytes = allocate(length);
    this.head.copy(bytes, 0, this.skip(length), this.position);
    return bytes;
  }

  private arrayBuffer(): ArrayBufferLike {
    const bytes = this.bytes(Buffer.allocUnsafeSlow);
    const maxByteLength = this.value();
    if (maxByteLength === undefined) return bytes.buffer;
    const resizable: ArrayBuffer = construct(NativeArrayBuffer, [bytes.length, { maxByteLength }]);
    Buffer.from(resizable).set(bytes);
    return resizable;
  }

  private count(): number {
    return this.head.readUInt32LE(this.skip(4));
  }

  private skip(length: number): number {
    this.position += length;
    return this.position - length;
  }
}
