import { Refusal } from './refusal.js';
import { writeFields } from './write-fields.js';
import type { WrittenShape } from './write-shapes.js';
import type { Writer } from './writer.js';

/** A hash table takes about four times this to list each key, and an object with a hidden class next to nothing. */
const LISTING_MS_PER_KEY = 5e-6;
/** Probing a hash table costs more than writing it, and the next objects of its shape are likely to be ones too. */
const USES_BETWEEN_PROBES = 64;

/** V8 does not say how it holds an object, but the time to list the keys does. A wrong guess costs only speed. */
function hasHiddenClass(object: object, keyCount: number): boolean {
  const start = performance.now();
  for (const _ in object) break;
  return performance.now() - start < keyCount * LISTING_MS_PER_KEY;
}

/** V8 loads by position in this loop, twenty times as fast as by name, for as long as it meets no hash table. */
function writeInPlaceOrder(writer: Writer, object: object, keys: string[]): void {
  let index = 0;
  try {
    for (const key in object) {
      // It is inherited, or a getter has deleted one.
      if (key !== keys[index]) break;
      writer.field(object, key, (object as Record<string, unknown>)[key]);
      index++;
    }
  } catch (thrown) {
    throw Refusal.withinKey(thrown, keys[index]!);
  }
  if (index < keys.length) writeFields(writer, object, keys.slice(index));
}

/** The way to write the values of an object that has too many keys for generated code. */
export function wideWriter(shape: WrittenShape, object: object): typeof writeFields {
  if (shape.uses < shape.nextProbe) return writeFields;
  if (hasHiddenClass(object, shape.keys.length)) return writeInPlaceOrder;
  shape.nextProbe = shape.uses + USES_BETWEEN_PROBES;
  return writeFields;
}
