// The bytes between an owner and a child. Node's own IPC is not used: it cannot be read from inside a synchronous loop,
// drops what is unsent when the child dies, and copies shared memory without a word.
//
// Users' values are not copied here: core has already packed them. A message is a small tree of plain data around them.
// `v8.Serializer` could write that tree, but it halves the benchmark row `process`.
//
// A stream is a series of segments: one byte of `Segment`, a 32-bit length, and that many bytes. A message is a `Head`
// segment, preceded by one `Bulk` segment for each large run of bytes in it, which saves copying that run into the head
// and out again.

/** The child's descriptors. Each pipe goes one way, so that a death cannot reset one that still holds messages. */
export const FROM_OWNER = 3;
export const TO_OWNER = 4;
/** It closes when the owner's process ends, however that happens. A child writes to it only to say that it is exiting. */
export const LIFELINE = 5;
/** The owner's `PermitFile`, if it has one. */
export const PERMITS = 6;

export enum Segment {
  Head,
  Bulk,
}

export const SEGMENT_HEADER_BYTES = 5;

/** A run of bytes of this length or more is a `Bulk` segment. A shorter one follows its length in the head. */
export const BULK_BYTES = 32 * 1024;

/** A head is one value: a tag, and what its comment says. Numbers are little-endian. */
export enum Tag {
  Undefined,
  Null,
  False,
  True,
  /** 64 bits. */
  Number,
  /** A run of bytes, for these three. */
  Latin1,
  Utf16,
  Bytes,
  /** A run of bytes, then a value: the maximum length, if it is resizable. */
  ArrayBuffer,
  /** A count, and that many values. */
  Array,
  /** A value, the list of keys, which takes the next number. Then a value for each key. */
  NewShape,
  /** The number of an earlier list of keys on this stream. Then a value for each key. */
  KnownShape,
}
