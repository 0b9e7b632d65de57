import { Refusal, readLeniently } from './refusal.js';
import type { Writer } from './writer.js';

/** The values of an object whose keys its shape has given. */
export function writeFields(writer: Writer, object: object, keys: string[]): void {
  for (const key of keys) writeField(writer, object, key);
}

/** Each key, followed by its value. */
export function writeEntries(writer: Writer, object: object, keys: string[]): void {
  for (const key of keys) {
    writer.string(key);
    writeField(writer, object, key);
  }
}

function writeField(writer: Writer, object: object, key: string): void {
  try {
    writer.field(object, key, writer.lenient ? readLeniently(object, key) : (object as Record<string, unknown>)[key]);
  } catch (thrown) {
    throw Refusal.withinKey(thrown, key);
  }
}
