import { Buffer } from 'node:buffer';
import { crc32 } from 'node:zlib';
import { deserializeValue, serializeValue, type TaskKey } from '@threadwright/core';
import { BacklogStoreError, messageOf, UnstorableInputError } from '../errors.js';
import type { Failure } from '../store.js';
import type { Payload } from './payload.js';
import { readVersion1 } from './version-1.js';

export type { Payload };

/*
 * A record of format version 3. Numbers are little-endian.
 *
 *   offset  bytes
 *        0      4  a CRC-32 of all that follows
 *        4      1  the version
 *        5      8  the priority, a float, or NaN for none
 *       13      8  the timeout in milliseconds, likewise
 *       21      4  the length of the thread key, or 0 for none
 *       25         the thread key and then the input, each as core's `serializeValue` writes it
 *
 * Version 2 has no thread key: its input starts at offset 21.
 *
 * Records outlive releases. Every version starts with the same two fields. A change needs a new version, and a new
 * sample in test/fixtures beside the old ones.
 */
const FORMAT_VERSION = 3;
const VERSION_OFFSET = 4;
const BODY_OFFSET = 5;
const PRIORITY_OFFSET = 5;
const TIMEOUT_OFFSET = 13;
const KEY_LENGTH_OFFSET = 21;
const KEY_OFFSET = 25;
const NO_KEY = new Uint8Array();

/** In base64 this still fits in a JavaScript string, and in a Redis one. */
const MAX_INPUT_BYTES = 256 * 2 ** 20;

export function encodeRecord(taskName: string, { input, priority, timeoutMs, threadKey }: Payload): Buffer {
  try {
    const bytes = serializeValue(input, MAX_INPUT_BYTES);
    const key = threadKey === undefined ? NO_KEY : serializeValue(threadKey);
    const record = Buffer.allocUnsafe(KEY_OFFSET + key.length + bytes.length);
    record[VERSION_OFFSET] = FORMAT_VERSION;
    record.writeDoubleLE(priority ?? NaN, PRIORITY_OFFSET);
    record.writeDoubleLE(timeoutMs ?? NaN, TIMEOUT_OFFSET);
    record.writeUInt32LE(key.length, KEY_LENGTH_OFFSET);
    record.set(key, KEY_OFFSET);
    record.set(bytes, KEY_OFFSET + key.length);
    record.writeUInt32LE(crc32(record.subarray(VERSION_OFFSET)));
    return record;
  } catch (cause) {
    throw new UnstorableInputError(`Task "${taskName}" cannot go to the backlog: ${messageOf(cause)}`, { cause });
  }
}

export function decodeRecord(id: string, bytes: Uint8Array): Payload {
  try {
    const record = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (record.length < BODY_OFFSET || record.readUInt32LE() !== crc32(record.subarray(VERSION_OFFSET))) {
      throw new Error('it is damaged');
    }
    const version = record[VERSION_OFFSET];
    if (version === 1) return readVersion1(record.subarray(BODY_OFFSET));
    if (version !== 2 && version !== FORMAT_VERSION) {
      throw new Error(`its format is version ${version}, and this release reads versions 1 to ${FORMAT_VERSION}`);
    }
    const inputOffset = version === 2 ? KEY_LENGTH_OFFSET : KEY_OFFSET + record.readUInt32LE(KEY_LENGTH_OFFSET);
    const key = record.subarray(KEY_OFFSET, inputOffset);
    return {
      input: deserializeValue(record.subarray(inputOffset)),
      priority: optionalNumber(record, PRIORITY_OFFSET),
      timeoutMs: optionalNumber(record, TIMEOUT_OFFSET),
      ...(key.length > 0 && { threadKey: deserializeValue(key) as TaskKey }),
    };
  } catch (cause) {
    throw new BacklogStoreError(`The stored task ${id} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

function optionalNumber(record: Buffer, offset: number): number | undefined {
  const number = record.readDoubleLE(offset);
  return Number.isNaN(number) ? undefined : number;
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
