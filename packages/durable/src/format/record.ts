import { Deserializer, Serializer } from 'node:v8';
import { crc32 } from 'node:zlib';
import { BacklogStoreError, messageOf, UnstorableInputError } from '../errors.js';
import type { Failure } from '../store.js';
import { flatten, type Graph } from './flatten.js';
import { unflatten } from './unflatten.js';

/*
 * A record is a CRC-32 of the rest (4 bytes, little-endian), the format's version (1 byte), and then, in V8's
 * serialization format, which Node keeps readable, an array of the value's graph, the priority and the timeout.
 * Records outlive releases: a change needs a new version, and a new sample in test/fixtures beside the old ones.
 */
const FORMAT_VERSION = 1;
const VERSION_OFFSET = 4;
const HEADER = Uint8Array.of(0, 0, 0, 0, FORMAT_VERSION);

/** In base64 this still fits in a JavaScript string, and in a Redis one. */
const MAX_RECORD_BYTES = 256 * 2 ** 20;

export interface Payload {
  readonly input: unknown;
  readonly priority?: number | undefined;
  readonly timeoutMs?: number | undefined;
}

export function encodeRecord(taskName: string, { input, priority, timeoutMs }: Payload): Buffer {
  try {
    const serializer = new Serializer();
    serializer.writeRawBytes(HEADER);
    serializer.writeHeader();
    serializer.writeValue([flatten(input, 'input'), priority, timeoutMs]);
    const record = serializer.releaseBuffer();
    if (record.length > MAX_RECORD_BYTES)
      throw new RangeError(`it takes ${record.length} bytes, and the limit is 256 MiB`);
    record.writeUInt32LE(crc32(record.subarray(VERSION_OFFSET)));
    return record;
  } catch (cause) {
    throw new UnstorableInputError(`Task "${taskName}" cannot go to the backlog: ${messageOf(cause)}`, { cause });
  }
}

export function decodeRecord(id: string, bytes: Uint8Array): Payload {
  try {
    const record = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (record.length < HEADER.length || record.readUInt32LE() !== crc32(record.subarray(VERSION_OFFSET))) {
      throw new Error('it is damaged');
    }
    if (record[VERSION_OFFSET] !== FORMAT_VERSION) {
      throw new Error(
        `its format is version ${record[VERSION_OFFSET]}, and this release reads version ${FORMAT_VERSION}`,
      );
    }
    const deserializer = new Deserializer(record.subarray(HEADER.length));
    deserializer.readHeader();
    const [graph, priority, timeoutMs] = deserializer.readValue() as [Graph, number?, number?];
    return { input: unflatten(graph), priority, timeoutMs };
  } catch (cause) {
    throw new BacklogStoreError(`The stored task ${id} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

export function encodeFailure(error: unknown): Failure {
  const message = messageOf(error);
  try {
    return { message, encoded: encodeRecord('', { input: error }).toString('base64') };
  } catch {
    // It holds something such as a Blob. The whole error has gone to onUncaughtError.
    return { message };
  }
}

export function decodeFailure(id: string, { message, encoded }: Failure): unknown {
  return encoded === undefined ? new Error(message) : decodeRecord(id, Buffer.from(encoded, 'base64')).input;
}
