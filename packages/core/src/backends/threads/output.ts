import { outputStream } from '../../platform/host.js';
import { MOST_UNWRITTEN_OUTPUT, OUTPUT_BACKED_UP, OUTPUT_COUNT } from '../../transport/layout.js';
import type { OutputMessage } from '../../transport/protocol.js';

const BACKED_UP_BYTES = 1024 * 1024;

/** Writes what a thread that shares memory has printed, and tells it if the reader is slow. */
export function print({ stream, chunk, encoding }: OutputMessage, memory: Int32Array): void {
  const target = outputStream(stream);
  target.write(chunk, encoding);
  // The callback of an empty write comes once all that is before it has gone, or has failed to.
  if (target.writableLength > BACKED_UP_BYTES && Atomics.exchange(memory, OUTPUT_BACKED_UP, 1) === 0)
    target.write('', () => Atomics.store(memory, OUTPUT_BACKED_UP, 0));
}

export function toBuffer({ chunk, encoding }: OutputMessage): Buffer {
  return typeof chunk === 'string'
    ? Buffer.from(chunk, encoding)
    : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}

/** Lets a thread that is far ahead with its output go on. */
export function countOutput(memory: Int32Array): void {
  if (Atomics.add(memory, OUTPUT_COUNT, 1) % (MOST_UNWRITTEN_OUTPUT / 2) === 0) Atomics.notify(memory, OUTPUT_COUNT);
}
