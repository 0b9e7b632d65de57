import { hasOwn } from '../platform/built-ins.js';
import { Refusal } from './refusal.js';
import type { Writer } from './writer.js';

/** Writes the values of an object whose keys were written as a shape. */
export function writeFields(writer: Writer, object: object, keys: string[], withKeys = false): void {
  let index = 0;
  try {
    for (; index < keys.length; index++) {
      if (withKeys) writer.string(keys[index]!);
      writer.field(object, keys[index]!);
    }
  } catch (thrown) {
    throw Refusal.withinKey(thrown, keys[index]!);
  }
}

/** `writeFields` for very many keys. In a `for...in` loop V8 loads each value by its position, and not by its name. */
export function writeWideFields(writer: Writer, object: object, keys: string[]): void {
  let index = 0;
  try {
    for (const key in object) {
      // The key is inherited, or a getter has deleted one.
      if (key !== keys[index]) break;
      const value = (object as Record<string, unknown>)[key];
      // The loop does not skip a deleted key that `Object.prototype` has too, as a method or as `__proto__`.
      if ((typeof value === 'function' || typeof value === 'object') && !hasOwn(object, key)) writer.absent();
      else writer.value(value);
      index++;
    }
  } catch (thrown) {
    throw Refusal.withinKey(thrown, keys[index]!);
  }
  if (index < keys.length) writeFields(writer, object, keys.slice(index));
}

/** Writes each key, followed by its value. */
export function writeEntries(writer: Writer, object: object, keys: string[]): void {
  writeFields(writer, object, keys, true);
}
