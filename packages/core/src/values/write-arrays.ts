import { Tag } from './format.js';
import { isInt32 } from './output.js';
import { Refusal } from './refusal.js';
import { writeEntries } from './write-fields.js';
import type { Writer } from './writer.js';

const SHORTEST_NUMBER_LIST = 8;

export function writeArray(writer: Writer, array: unknown[]): void {
  const { length } = array;
  if (writer.lenient || hasHoles(array)) {
    writeIrregular(writer, array, length, Object.keys(array));
    return;
  }
  // Counting values finds extra properties without making a string of each index, as listing keys would.
  const values = Object.values(array);
  if (values.length !== length) {
    const keys = Object.keys(array);
    // Getters have run, so use what they gave, unless they also changed the keys.
    const read = keys.length === values.length && Object.fromEntries(keys.map((key, index) => [key, values[index]]));
    writeIrregular(writer, array, length, keys, read || array);
  } else if (length < SHORTEST_NUMBER_LIST || !writeNumbers(writer, values)) {
    writer.begin(array);
    writer.tagged(Tag.Array, length);
    writer.contents(writeElements, values, undefined);
  }
}

function hasHoles(array: unknown[]): boolean {
  for (let index = 0; index < array.length; index++) if (!(index in array)) return true;
  return false;
}

function writeIrregular(
  writer: Writer,
  array: unknown[],
  length: number,
  keys: string[],
  source: object = array,
): void {
  writer.begin(array);
  writer.tagged(Tag.IrregularArray, keys.length);
  writer.number(length);
  writer.contents(writeEntries, source, keys);
}

function writeElements(writer: Writer, values: unknown[]): void {
  let index = 0;
  try {
    for (; index < values.length; index++) writer.value(values[index]);
  } catch (thrown) {
    throw Refusal.withinKey(thrown, index);
  }
}

/** Writes `values` without a tag each, if all are numbers. */
function writeNumbers(writer: Writer, values: unknown[]): boolean {
  const { length } = values;
  let areIntegers = true;
  for (let index = 0; index < length; index++) {
    const value = values[index];
    if (typeof value !== 'number') return false;
    areIntegers &&= isInt32(value);
  }
  writer.tagged(areIntegers ? Tag.Int32List : Tag.Float64List, length);
  const offset = writer.claim(length * (areIntegers ? 4 : 8));
  const { view } = writer;
  if (areIntegers) for (let at = 0; at < length; at++) view.setInt32(offset + 4 * at, values[at] as number, true);
  else for (let at = 0; at < length; at++) view.setFloat64(offset + 8 * at, values[at] as number, true);
  return true;
}
