import { Deserializer, Serializer } from 'node:v8';
import { crc32 } from 'node:zlib';
import { BacklogStoreError, messageOf, UnstorableInputError } from '../errors.js';
import type { Failure } from '../store.js';
import { fitsJson, isExactInJson } from './fits-json.js';
import { flatten, type Graph } from './flatten.js';
import { unflatten } from './unflatten.js';

/*
 * A record is a CRC-32 of the rest (4 bytes, little-endian), the format's version (1 byte), and then an array of the
 * value's graph, the priority and the timeout. A small array that JSON holds exactly is in JSON, which is several times
 * quicker, and so begins with "[". Any other is in V8's serialization format, which Node keeps readable.
 * Records outlive releases: a change needs a new version, and a new sample in test/fixtures beside the old ones.
 */
const FORMAT_VERSION = 1;
const VERSION_OFFSET = 4;
const HEADER = String.fromCharCode(0, 0, 0, 0, FORMAT_VERSION);
const JSON_START = '['.charCodeAt(0);

/** In base64 this still fits in a JavaScript string, and in a Redis one. */
const MAX_RECORD_BYTES = 256 * 2 ** 20;

export interface Payload {
  readonly input: unknown;
  readonly priority?: number | undefined;
  readonly timeoutMs?: number | undefined;
}

type Body = [graph: Graph, priority: number | null | undefined, timeoutMs: number | null | undefined];

/** The result begins with the header. */
function writeBody(body: Body): Buffer {
  const [graph, priority = null, timeoutMs = null] = body;
  if (isExactInJson(priority) && isExactInJson(timeoutMs) && fitsJson(graph)) {
    return Buffer.from(HEADER + JSON.stringify(body));
  }
  const serializer = new Serializer();
  serializer.writeRawBytes(Buffer.from(HEADER));
  serializer.writeHeader();
  serializer.writeValue(body);
  return serializer.releaseBuffer();
}

function readBody(record: Buffer): Body {
  if (record[HEADER.length] === JSON_START) return JSON.parse(record.toString('utf8', HEADER.length));
  const deserializer = new Deserializer(record.subarray(HEADER.length));
  deserializer.readHeader();
  return deserializer.readValue();
}

export function encodeRecord(taskName: string, { input, priority, timeoutMs }: Payload): Buffer {
  try {
    const record = writeBody([flatten(input, 'input'), priority, timeoutMs]);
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
    const [graph, priority, timeoutMs] = readBody(record);
    return { input: unflatten(graph), priority: priority ?? undefined, timeoutMs: timeoutMs ?? undefined };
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
