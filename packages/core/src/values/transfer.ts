import {
  byteLengthOf,
  isArray,
  isArrayBuffer,
  isProxy,
  isSharedArrayBuffer,
  isView,
  NativeMap,
  NativeSet,
  NativeUint8Array,
  transferBuffer,
} from '../platform/built-ins.js';
import { bufferPoolBytes } from '../platform/bytes.js';
import {
  cloneByHost,
  isMarkedAsUntransferable,
  isOfTransferableClass,
  type Transferable,
} from '../platform/host-objects.js';
import { privateCopy } from './memory.js';
import { MEDIUM_BYTES } from './output.js';
import type { PackedValue } from './packed-value.js';
import { dataCloneError, describe } from './refusal.js';
import { isDetached } from './views.js';

/** Up to here, copying a transferred buffer through shared memory is faster than moving it in a message. */
const LARGEST_COPIED_BYTES = 64 * 1024;

const LIST_ACCEPTED = Symbol('list accepted');
const STOP_AFTER_LIST = {
  get stop(): never {
    throw LIST_ACCEPTED;
  },
};

/** Checks a transfer list, detaches nothing, and returns the items that are to move instead of being copied. */
export function checkTransferList(
  transfer: readonly Transferable[],
  hasCheapMessages: boolean,
): Set<object> | undefined {
  if (!isArray(transfer)) throw dataCloneError(`transfer must be an array, not ${describe(transfer)}`);
  const listed = transfer.length > 1 ? new NativeSet<unknown>() : undefined;
  let moving: Set<object> | undefined;
  for (let index = 0; index < transfer.length; index++) {
    const item = transfer[index];
    const isBuffer = isArrayBuffer(item);
    const fault = listed?.has(item) ? 'it is listed twice' : isBuffer ? bufferFault(item) : hostFault(item);
    if (fault) throw dataCloneError(`${describe(item)} at transfer[${index}] cannot be transferred: ${fault}`);
    listed?.add(item);
    if (isBuffer && isBetterCopied(item, hasCheapMessages)) continue;
    moving ??= new NativeSet();
    moving.add(item);
  }
  return moving;
}

/** The pool behind small Buffers is always copied from, so that only the Buffer's own bytes go. */
function isBetterCopied(buffer: ArrayBuffer, hasCheapMessages: boolean): boolean {
  const byteLength = byteLengthOf(buffer);
  if (hasCheapMessages ? byteLength < MEDIUM_BYTES : byteLength <= LARGEST_COPIED_BYTES) return true;
  return isMarkedAsUntransferable?.(buffer) ?? byteLength === bufferPoolBytes();
}

function bufferFault(buffer: ArrayBuffer): string | undefined {
  return isDetached(buffer) ? 'it is already detached' : undefined;
}

function hostFault(item: unknown): string | undefined {
  if (isView(item)) return 'list its .buffer instead';
  if (isSharedArrayBuffer(item)) return 'shared memory needs no transfer';
  const general = 'only an ArrayBuffer, an open MessagePort, a web stream or a FileHandle can, and only once';
  if (typeof item !== 'object' || item === null || isProxy(item) || !isOfTransferableClass(item)) return general;
  try {
    // Node checks the list, then reads the value, and only then detaches.
    cloneByHost(STOP_AFTER_LIST, [item as Transferable]);
  } catch (thrown) {
    if (thrown !== LIST_ACCEPTED) return general;
  }
  if ((item as { fd?: number }).fd === -1) return 'it is closed, or was already transferred';
  const { locked, readable, writable } = item as Partial<ReadableStream & TransformStream>;
  return locked || readable?.locked || writable?.locked ? 'it is locked, or was already transferred' : undefined;
}

/**
 * Detaches the objects in `transfer`, and puts the new objects that hold their contents in `packed`. Call it right after
 * `encode` or `pack` has accepted the same list. A buffer that Node does not let go, such as the pool behind small Buffers or the memory
 * of a WebAssembly instance, is copied and stays usable.
 */
export function takeOwnership(packed: PackedValue | undefined, transfer: readonly Transferable[]): void {
  if (packed?.transfer === undefined) {
    for (const item of transfer) detach(item);
    return;
  }
  const successors = new NativeMap<unknown, Transferable>();
  const attached = new NativeSet(packed.transfer);
  for (const item of transfer) {
    const successor = detach(item);
    if (attached.has(item)) successors.set(item, successor ?? (isArrayBuffer(item) ? copyOf(item) : item));
  }
  const replace = <Item>(item: Item) => (typeof item === 'object' && successors.get(item)) || item;
  packed.transfer = packed.transfer.map(replace);
  packed.attachments = packed.attachments?.map(replace);
}

/**
 * `takeOwnership` for a packed value that `send` posts at once with its transfer list. The message then does the moving, which
 * spares V8 a second object for each buffer, and the garbage collection that a large one sets off.
 */
export function sendOwned(packed: PackedValue, transfer: readonly Transferable[], send: () => void): void {
  try {
    send();
  } catch {
    // Node would not let go of something, and has detached nothing.
    takeOwnership(packed, transfer);
    send();
    return;
  }
  for (const item of transfer) if ((item as ArrayBuffer).byteLength !== 0) detach(item);
}

/** The object that takes over from `item`, or undefined if Node does not let go of it. */
function detach(item: Transferable): Transferable | undefined {
  if (isMarkedAsUntransferable?.(item)) return undefined;
  try {
    if (transferBuffer && isArrayBuffer(item)) return transferBuffer(item);
    return cloneByHost(item, [item]);
  } catch {
    // Nothing tells beforehand that a buffer belongs to WebAssembly, or that a FileHandle is busy. The buffer is
    // copied. The handle stays on the transfer list, so the message moves it or reports why it cannot.
    return undefined;
  }
}

function copyOf(buffer: ArrayBuffer): ArrayBuffer {
  return isDetached(buffer) ? buffer : privateCopy(new NativeUint8Array(buffer)).buffer;
}
