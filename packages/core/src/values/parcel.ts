import type { TransferListItem } from 'node:worker_threads';

/** What may be listed in `transfer`. */
export type Transferable = TransferListItem | ReadableStream | WritableStream | TransformStream;

/** A snapshot of a value, as plain data that can be sent in a message. */
export interface Parcel {
  /** The encoding, alone in its ArrayBuffer. */
  bytes: Uint8Array;
  /** What the bytes refer to by index: large data, shared memory and host objects. */
  attachments: unknown[] | undefined;
  /** The transfer list of the message that carries this parcel. */
  transfer: Transferable[] | undefined;
  /** The bytes of memory that the parcel holds. */
  size: number;
}
