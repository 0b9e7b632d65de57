export { copyBytes } from '../platform/bytes.js';
export type { Transferable } from '../platform/host-objects.js';
export { decode, deserializeValue, encode, encodeThrown, pack, packThrown, serializeValue, unpack } from './codec.js';
export { type ErrorClass, errorClassName, registerErrorClass } from './error-classes.js';
export { type ErrorRecord, errorFromRecord, errorToRecord } from './error-record.js';
export { MAX_VALUE_BYTES, MAX_VALUE_DEPTH, MAX_VALUE_OBJECTS } from './limits.js';
export { Memory } from './memory.js';
export { memoryOf, type PackedValue, snapshot } from './packed-value.js';
export { sendOwned, takeOwnership } from './transfer.js';
