// The bytes of `serializeValue` are stored, so every later release must read them. A tag keeps its number and its
// meaning for good, and so do the constants in this file.

/** The first byte of each encoded value. README.md says what follows it. */
export enum Tag {
  Undefined = 0,
  Null = 1,
  False = 2,
  True = 3,
  Int32 = 4,
  Float64 = 5,
  ShortLatin1 = 6,
  Latin1 = 7,
  Utf16 = 8,
  FirstInBundle = 9,
  InBundle = 10,
  BigInt = 11,
  Absent = 12,
  // Objects, which are numbered in order of appearance for `Reference`.
  NewShape = 13,
  KnownShape = 14,
  Dictionary = 15,
  Array = 16,
  IrregularArray = 17,
  NumberList = 18,
  Map = 19,
  Set = 20,
  Error = 21,
  Date = 22,
  RegExp = 23,
  Boxed = 24,
  Buffer = 25,
  ArrayBuffer = 26,
  View = 27,
  Description = 28,
  // Structure.
  Reference = 29,
  Deferred = 30,
  Tree = 31,
  Graph = 32,
  // Only in a message, and never stored. All but the string are objects.
  Attached = 33,
  AttachedBuffer = 34,
  AttachedString = 35,
}

/** A bundle of strings ends with the string that makes it this long. A decoded string may keep its whole bundle alive. */
export const BUNDLE_LENGTH = 512;

/** In place of a length: the view follows the length of its resizable buffer, or the buffer is not resizable. */
export const NO_LENGTH = -1;

/** The classes of `Tag.View`, which refers to them by index. */
export const VIEW_CLASSES: readonly string[] = [
  'Uint8Array',
  'Float64Array',
  'Float32Array',
  'Int32Array',
  'Uint32Array',
  'Uint8ClampedArray',
  'Int8Array',
  'Int16Array',
  'Uint16Array',
  'BigInt64Array',
  'BigUint64Array',
  'Float16Array',
  'DataView',
  'Buffer',
];

/** Binary data starts at a multiple of 8, because V8 copies misaligned shared memory byte by byte. */
export function aligned(position: number): number {
  return position + (-position & 7);
}
