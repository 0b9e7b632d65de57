import { create, getOwnPropertyDescriptor, hasOwn, keysOf, valuesOf } from '../platform/built-ins.js';
import { Tag } from './format.js';
import { Refusal } from './refusal.js';
import { writeEntries } from './write-fields.js';
import type { Writer } from './writer.js';

/** From this length, listing an array's keys costs more than looking at its first element. */
const LONG_ARRAY = 16;

/** An array may have holes and other properties, and only a list of its keys or of its values reveals the latter. */
export function writeArray(writer: Writer, array: unknown[]): void {
  const { length } = array;
  const values = length >= LONG_ARRAY && !writer.lenient && looksPrimitive(array) ? valuesOf(array) : undefined;
  if (values?.length === length && writePrimitives(writer, array, values)) return;
  const keys = keysOf(array);
  const source = values?.length === keys.length && hasGetter(array, keys) ? objectOf(keys, values) : array;
  writer.begin(array);
  // Indices are listed first and in order.
  if (source === array && keys.length === length && (length === 0 || keys[length - 1] === `${length - 1}`)) {
    writer.tagged(Tag.Array, length);
    writer.contents(writeElements, array, length);
  } else {
    writer.tagged(Tag.IrregularArray, keys.length);
    writer.number(length);
    writer.contents(writeEntries, source, keys);
  }
}

/** Whether the array has no holes and starts with a primitive. Runs no getter. */
function looksPrimitive(array: unknown[]): boolean {
  const first = getOwnPropertyDescriptor(array, 0);
  if (first === undefined || typeof first.value === 'object') return false;
  for (let index = 1; index < array.length; index++) if (!(index in array)) return false;
  return true;
}

function hasGetter(array: unknown[], keys: string[]): boolean {
  return keys.some((key) => hasOwn(getOwnPropertyDescriptor(array, key)!, 'get'));
}

/** Holds what an array's getters gave when its values were listed, so that they do not run again. */
function objectOf(keys: string[], values: unknown[]): object {
  const object = create(null);
  for (let index = 0; index < keys.length; index++) object[keys[index]!] = values[index];
  return object;
}

/** Reads each element only in its turn, because a getter inside an earlier one may change or delete it. */
function writeElements(writer: Writer, array: unknown[], length: number): void {
  let index = 0;
  try {
    for (; index < length; index++) {
      if (writer.lenient || !(index in array)) writer.field(array, index);
      else writer.value(array[index]);
    }
  } catch (thrown) {
    throw Refusal.withinKey(thrown, index);
  }
}

/** Writes the array from the list of its values, which spares a string for each index. False if it holds an object. */
function writePrimitives(writer: Writer, array: unknown[], values: unknown[]): boolean {
  const { length } = values;
  let areNumbers = true;
  for (let index = 0; index < length; index++) {
    const value = values[index];
    if (typeof value === 'object' && value !== null) return false;
    areNumbers &&= typeof value === 'number';
  }
  if (areNumbers) {
    writer.tagged(Tag.NumberList, length);
    const offset = writer.claim(8 * length);
    const { view } = writer;
    for (let index = 0; index < length; index++) view.setFloat64(offset + 8 * index, values[index] as number, true);
  } else {
    writer.begin(array);
    writer.tagged(Tag.Array, length);
    writer.contents(writeValues, values, undefined);
  }
  return true;
}

function writeValues(writer: Writer, values: unknown[]): void {
  let index = 0;
  try {
    for (; index < values.length; index++) writer.value(values[index]);
  } catch (thrown) {
    throw Refusal.withinKey(thrown, index);
  }
}
