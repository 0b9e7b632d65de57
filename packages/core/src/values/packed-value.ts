import { NativeUint8Array } from '../platform/built-ins.js';
import { allocateBytes } from '../platform/bytes.js';
import type { Transferable } from '../platform/host-objects.js';
import { Memory, privateCopy, rangeOf } from './memory.js';

/** A snapshot of a value, as plain data that can be sent in a message. */
export interface PackedValue {
  /** The encoding: a short one as a Latin-1 string, and a long one alone in its ArrayBuffer. */
  bytes: string | Uint8Array;
  /** What the bytes refer to by index: large data, shared memory and host objects. */
  attachments: unknown[] | undefined;
  /** The transfer list of the message that carries it. */
  transfer: Transferable[] | undefined;
  /** The bytes of memory that it keeps alive, apart from shared memory. */
  size: number;
}

/**
 * A string crosses a port faster than a small ArrayBuffer, and does not count as external memory. Beside large buffers,
 * each few bytes of that can set off a full garbage collection.
 */
const LONGEST_STRING = 4096;

let scratch: Memory | undefined;

/** A copy of an encoding, in the form of `PackedValue.bytes`. */
export function snapshot(memory: Memory, start: number, length: number): PackedValue['bytes'] {
  if (length <= LONGEST_STRING) return memory.bytes.latin1Slice(start, start + length);
  return new NativeUint8Array(privateCopy(rangeOf(memory, start, length)).buffer);
}

/** Memory that has the encoding of a packed value at offset 0. Valid until the next call. */
export function memoryOf({ bytes }: PackedValue): Memory {
  if (typeof bytes !== 'string') return new Memory(bytes.buffer, bytes.byteOffset, bytes.length);
  scratch ??= new Memory(allocateBytes(LONGEST_STRING).buffer);
  scratch.bytes.latin1Write(bytes, 0, bytes.length);
  return scratch;
}
