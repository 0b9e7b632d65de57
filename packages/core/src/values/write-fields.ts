import { Refusal, readLeniently } from './refusal.js';
import type { Writer } from './writer.js';

const DIGIT_NINE = 0x39;

/** The values of an object whose keys its shape has given. */
export function writeFields(writer: Writer, object: object, keys: string[]): void {
  for (const key of keys) writeField(writer, object, key);
}

/** Each key, followed by its value. */
export function writeEntries(writer: Writer, object: object, keys: string[]): void {
  for (const key of keys) {
    writeKey(writer, key);
    writeField(writer, object, key);
  }
}

/** An index goes as a number, which the receiver need not parse. */
function writeKey(writer: Writer, key: string): void {
  const index = key.charCodeAt(0) <= DIGIT_NINE ? Number(key) : -1;
  if (index >= 0 && String(index) === key) writer.number(index);
  else writer.string(key);
}

function writeField(writer: Writer, object: object, key: string): void {
  try {
    writer.field(object, key, writer.lenient ? readLeniently(object, key) : (object as Record<string, unknown>)[key]);
  } catch (thrown) {
    throw Refusal.withinKey(thrown, key);
  }
}
