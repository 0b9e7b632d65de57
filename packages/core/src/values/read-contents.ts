import { addToSet, defineData, NativeArray, objectPrototype, setInMap, setPrototypeOf } from '../platform/built-ins.js';
import { restoreProperties } from './error-record.js';
import type { Reader } from './input.js';

/** Read in place of a property that a getter deleted before its turn. */
export const ABSENT = Symbol('absent');

const MAX_ARRAY_LENGTH = 2 ** 32 - 1;

/** An empty array of this length whose memory depends on `count`, not on the length. */
export function arrayWithRoomFor(count: number, length: number): unknown[] {
  if (length <= 16 * count + 64) return new NativeArray(length);
  // V8 allocates every slot of `new Array(length)` up to many millions. The greatest length makes it a dictionary.
  const array = new NativeArray(MAX_ARRAY_LENGTH);
  array.length = length;
  return array;
}

function define(object: object, key: string, value: unknown): void {
  if (value === ABSENT) return;
  // Assigning to an inherited key would run a setter, such as `__proto__`, or fail if the prototype is frozen.
  if (key in object) defineData(object, key, value, true);
  else (object as Record<string, unknown>)[key] = value;
}

export function fillFields(reader: Reader, object: object, keys: readonly string[]): void {
  for (let index = 0; index < keys.length; index++) define(object, keys[index]!, reader.value());
}

export function fillEntries(reader: Reader, object: object, count: number): void {
  for (let index = 0; index < count; index++) define(object, reader.value() as string, reader.value());
}

/** An object born without a prototype is a hash table to V8, which spares it a hidden class for each key. */
export function fillHashTable(reader: Reader, table: Record<string, unknown>, count: number): void {
  for (let index = 0; index < count; index++) {
    const key = reader.value() as string;
    const value = reader.value();
    if (value !== ABSENT) table[key] = value;
  }
  setPrototypeOf(table, objectPrototype);
}

export function fillElements(reader: Reader, array: unknown[], length: number): void {
  for (let index = 0; index < length; index++) {
    const value = reader.value();
    if (value !== ABSENT) array[index] = value;
  }
}

export function fillMap(reader: Reader, map: Map<unknown, unknown>, count: number): void {
  for (let index = 0; index < count; index += 2) setInMap(map, reader.value(), reader.value());
}

export function fillSet(reader: Reader, set: Set<unknown>, count: number): void {
  for (let index = 0; index < count; index++) addToSet(set, reader.value());
}

export function fillError(
  reader: Reader,
  error: Error,
  header: { count: number; hidden: string[]; inherited: string[] },
): void {
  const properties: [string, unknown][] = [];
  for (let index = 0; index < header.count; index++) properties.push([reader.value() as string, reader.value()]);
  restoreProperties(error, { properties, hidden: header.hidden, inherited: header.inherited });
}
