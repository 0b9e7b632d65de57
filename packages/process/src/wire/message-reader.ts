import { Buffer } from 'node:buffer';
import { SEGMENT_HEADER_BYTES, Segment } from './format.js';
import { MessageDecoder } from './message-decoder.js';

/** Finds the messages in a stream that arrives in chunks of any size. */
export class MessageReader {
  private readonly decoder = new MessageDecoder();
  private readonly header = Buffer.alloc(SEGMENT_HEADER_BYTES);
  /** What is being filled: the header, or else the body of a segment that did not come in one chunk. */
  private target: Buffer = this.header;
  private filled = 0;

  /** The messages that the first `length` bytes of `chunk` complete. The chunk may be reused afterwards. */
  read(chunk: Buffer, length: number): unknown[] {
    const { decoder, header } = this;
    const messages: unknown[] = [];
    let position = 0;
    while (position < length) {
      const body = position + SEGMENT_HEADER_BYTES;
      if (this.target === header && this.filled === 0 && body <= length && chunk[position] === Segment.Head) {
        const end = body + chunk.readUInt32LE(position + 1);
        if (end <= length) {
          messages.push(decoder.decode(chunk, body));
          position = end;
          continue;
        }
      }
      const { target } = this;
      const copied = chunk.copy(target, this.filled, position, length);
      position += copied;
      this.filled += copied;
      if (this.filled < target.length) break;
      this.filled = 0;
      this.target = target === header ? Buffer.allocUnsafeSlow(header.readUInt32LE(1)) : header;
      if (target === header) continue;
      if (header[0] === Segment.Bulk) decoder.addBulk(target);
      else messages.push(decoder.decode(target, 0));
    }
    return messages;
  }
}
