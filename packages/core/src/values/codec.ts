import { isNativeError } from 'node:util/types';
import { Decoder } from './decoder.js';
import { Encoder } from './encoder.js';
import { errorFromRecord, errorToRecord } from './error-record.js';
import { SHORT_STRING_LENGTH, Tag } from './format.js';
import { isLatin1, LATIN1_HEADER_BYTES, readLatin1, writeLatin1 } from './latin1.js';
import { Memory } from './memory.js';
import { memoryOf, type PackedValue, type Transferable } from './packed-value.js';
import { describe, Refusal } from './refusal.js';
import { checkTransferList } from './transfer.js';

const NO_MEMORY = new Memory(new ArrayBuffer(0));

/**
 * Writes `value` to `memory` from `start`, a multiple of 8, and returns the end offset. If it does not fit before
 * `limit`, or needs attachments, returns a parcel instead. Checks `transfer` but detaches nothing: see `takeOwnership`.
 */
export function encode(
  value: unknown,
  memory: Memory,
  start: number,
  limit: number,
  transfer?: readonly Transferable[],
): number | PackedValue {
  if (transfer !== undefined)
    return write(value, memory, start, limit, checkTransferList(transfer, memory.hasCheapMessages), false);
  if (isPlainText(value, limit - start)) return writeLatin1(value, memory, start);
  return write(value, memory, start, limit, undefined, false);
}

/** Such a value needs no encoder or decoder, which would be a tenth of its task's cost. */
function isPlainText(value: unknown, room: number): value is string {
  if (typeof value !== 'string' || value.length <= SHORT_STRING_LENGTH) return false;
  return LATIN1_HEADER_BYTES + value.length <= room && isLatin1(value);
}

/** Reads what `encode` wrote. The result shares nothing with `memory`. */
export function decode(memory: Memory, start: number): unknown {
  if (memory.bytes[start] === Tag.Latin1) return readLatin1(memory, start);
  return new Decoder(memory, start, undefined).value();
}

/** `encode` with no target. */
export function pack(value: unknown, transfer?: readonly Transferable[]): PackedValue {
  return encode(value, NO_MEMORY, 0, 0, transfer) as PackedValue;
}

/** Reads a parcel. Its attachments become part of the result. */
export function unpack(parcel: PackedValue): unknown {
  return new Decoder(memoryOf(parcel), 0, parcel.attachments).value();
}

/** Like `encode`, but never throws: what cannot be copied is replaced by a description. */
export function encodeThrown(thrown: unknown, memory: Memory, start: number, limit: number): number | PackedValue {
  try {
    return write(thrown, memory, start, limit, undefined, true);
  } catch {
    return write(summaryOf(thrown), memory, start, limit, undefined, true);
  }
}

/** `encodeThrown` with no target. */
export function packThrown(thrown: unknown): PackedValue {
  return encodeThrown(thrown, NO_MEMORY, 0, 0) as PackedValue;
}

function write(
  value: unknown,
  memory: Memory,
  start: number,
  limit: number,
  moving: ReadonlySet<object> | undefined,
  lenient: boolean,
): number | PackedValue {
  const encoder = new Encoder(memory, start, limit, moving, lenient);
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
    if (!isNativeError(thrown) && !(thrown instanceof Error)) return summarise(thrown);
    const record = errorToRecord(thrown);
    record.properties = record.properties.slice(0, SUMMARY_PROPERTIES).map(([key, value]) => [key, summarise(value)]);
    return errorFromRecord(record);
  } catch {
    return summarise(thrown);
  }
}
