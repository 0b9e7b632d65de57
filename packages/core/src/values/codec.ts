import { isNativeError, NativeError } from '../platform/built-ins.js';
import { allocateBytes } from '../platform/bytes.js';
import type { Transferable } from '../platform/host-objects.js';
import { Decoder } from './decoder.js';
import { Encoder } from './encoder.js';
import { errorFromRecord, errorToRecord } from './error-record.js';
import { Tag } from './format.js';
import { MAX_VALUE_BYTES } from './limits.js';
import { Memory } from './memory.js';
import { isBeyondLatin1, isInt32, SHORT_STRING_LENGTH } from './output.js';
import { memoryOf, type PackedValue } from './packed-value.js';
import { describe, Refusal } from './refusal.js';
import { checkTransferList } from './transfer.js';

/** A tag and the integer that follows it. */
const TAGGED_BYTES = 5;

const NO_MEMORY = new Memory(allocateBytes(0).buffer);

/**
 * Writes `value` to `memory` from `start`, a multiple of 8, and returns the end offset. If it does not fit before
 * `limit`, or needs attachments, returns it as a packed value instead. Checks `transfer` but detaches nothing:
 * see `takeOwnership`.
 */
export function encode(
  value: unknown,
  memory: Memory,
  start: number,
  limit: number,
  transfer?: readonly Transferable[],
): number | PackedValue {
  const end = typeof value === 'object' || transfer !== undefined ? undefined : writeAlone(value, memory, start, limit);
  if (end !== undefined) return end;
  const moving = transfer === undefined ? undefined : checkTransferList(transfer, memory.hasCheapMessages);
  return write(value, new Encoder(memory, start, limit, moving, false));
}

/**
 * A value that is one integer or one long Latin-1 string is common, and is written and read without an encoder or a
 * decoder. The benchmark's `tiny` and `text` rows pay for it. Undefined for any other value.
 */
function writeAlone(value: unknown, memory: Memory, start: number, limit: number): number | undefined {
  const room = limit - start - TAGGED_BYTES;
  if (typeof value === 'number' && room >= 0 && isInt32(value)) {
    memory.bytes[start] = Tag.Int32;
    memory.view.setInt32(start + 1, value, true);
    return start + TAGGED_BYTES;
  }
  if (typeof value !== 'string' || value.length <= SHORT_STRING_LENGTH || value.length > room || isBeyondLatin1(value))
    return undefined;
  memory.bytes[start] = Tag.Latin1;
  memory.view.setInt32(start + 1, value.length, true);
  return start + TAGGED_BYTES + memory.bytes.latin1Write(value, start + TAGGED_BYTES, value.length);
}

/** Reads what `encode` wrote. The result shares nothing with `memory`. */
export function decode(memory: Memory, start: number): unknown {
  const tag = memory.bytes[start];
  if (tag !== Tag.Int32 && tag !== Tag.Latin1) return new Decoder(memory, start, undefined).value();
  const integer = memory.view.getInt32(start + 1, true);
  return tag === Tag.Int32 ? integer : memory.bytes.latin1Slice(start + TAGGED_BYTES, start + TAGGED_BYTES + integer);
}

/** `encode` with no target. */
export function pack(value: unknown, transfer?: readonly Transferable[]): PackedValue {
  return encode(value, NO_MEMORY, 0, 0, transfer) as PackedValue;
}

/** Reads a packed value. Its attachments become part of the result. */
export function unpack(packed: PackedValue): unknown {
  return new Decoder(memoryOf(packed), 0, packed.attachments).value();
}

/** Like `encode`, but never throws: what cannot be copied is replaced by a description. */
export function encodeThrown(thrown: unknown, memory: Memory, start: number, limit: number): number | PackedValue {
  try {
    return write(thrown, new Encoder(memory, start, limit, undefined, true));
  } catch {
    return write(summaryOf(thrown), new Encoder(memory, start, limit, undefined, true));
  }
}

/** `encodeThrown` with no target. */
export function packThrown(thrown: unknown): PackedValue {
  return encodeThrown(thrown, NO_MEMORY, 0, 0) as PackedValue;
}

/**
 * Turns a value into bytes that every later release can read, on any version of Node, as the copy that a task would
 * receive. Throws a `DataCloneError` for what `submit` would refuse, for what exists only in this process, such as
 * shared memory or a Blob, and as soon as the bytes would pass `maxBytes`.
 */
export function serializeValue(value: unknown, maxBytes: number = MAX_VALUE_BYTES): Uint8Array {
  if (!(maxBytes >= 0)) throw new TypeError('serializeValue needs a maxBytes of 0 or more');
  const encoder = new Encoder(NO_MEMORY, 0, 0, undefined, false);
  encoder.mayAttach = false;
  encoder.maxBytes = Math.min(Math.floor(maxBytes), MAX_VALUE_BYTES);
  const { bytes } = write(value, encoder) as PackedValue;
  if (typeof bytes !== 'string') return bytes;
  const copy = allocateBytes(bytes.length);
  copy.latin1Write(bytes, 0, bytes.length);
  return copy;
}

/** Reads what `serializeValue` wrote. It does not look for damage, so keep a checksum with stored bytes. */
export function deserializeValue(bytes: Uint8Array): unknown {
  return decode(new Memory(bytes.buffer, bytes.byteOffset, bytes.length), 0);
}

function write(value: unknown, encoder: Encoder): number | PackedValue {
  try {
    encoder.root(value);
    return encoder.finish();
  } catch (thrown) {
    throw Refusal.is(thrown) ? thrown.toError() : thrown;
  }
}

const SUMMARY_PROPERTIES = 1000;
const SUMMARY_TEXT_LENGTH = 100_000;

/** What is left of a thrown value that is past the limits: of an error, its primitive properties. */
function summaryOf(thrown: unknown): unknown {
  const summarise = (value: unknown) => {
    if (typeof value === 'string') return value.slice(0, SUMMARY_TEXT_LENGTH);
    return typeof value === 'object' && value !== null ? `[${describe(value)} that cannot be copied]` : value;
  };
  try {
    if (!isNativeError(thrown) && !(thrown instanceof NativeError)) return summarise(thrown);
    const record = errorToRecord(thrown);
    record.properties = record.properties.slice(0, SUMMARY_PROPERTIES).map(([key, value]) => [key, summarise(value)]);
    return errorFromRecord(record);
  } catch {
    return summarise(thrown);
  }
}
