/** The first byte of each encoded value. README.md says what follows it. */
export enum Tag {
  Undefined,
  Null,
  False,
  True,
  Int32,
  Float64,
  ShortLatin1,
  Latin1,
  Utf16,
  FirstPiece,
  Piece,
  Int64,
  BigInt,
  AttachedString,
  AttachedLatin1,
  AttachedUtf16,
  Absent,
  // Objects, which are numbered in order of appearance for `Reference`.
  NewShape,
  KnownShape,
  Dictionary,
  Array,
  IrregularArray,
  Int32List,
  Float64List,
  Map,
  Set,
  Error,
  Date,
  RegExp,
  Boxed,
  Buffer,
  BufferView,
  ArrayBuffer,
  View,
  Attached,
  Description,
  AttachedBuffer,
  // Structure.
  Reference,
  Deferred,
  Tree,
  Graph,
}

/** The longest string that is written and read in JavaScript, which beats a call into Node up to about here. */
export const SHORT_STRING_LENGTH = 24;

/**
 * A bundle of strings is closed once it is this long. A decoded piece may keep its bundle alive, so it stays small.
 */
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
];

/** Binary data starts at a multiple of 8, because V8 copies misaligned shared memory byte by byte. */
export function aligned(position: number): number {
  return position + (-position & 7);
}
